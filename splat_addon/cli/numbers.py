"""The kinds of number that options take."""

import argparse

LARGEST = 1e30
"""Still within float32, and a product of a few is still finite."""


def number(text: str) -> float:
    if not abs(value := float(text)) <= LARGEST:
        raise ValueError
    return value


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return value


def not_negative(text: str) -> float:
    if (value := number(text)) < 0:
        raise argparse.ArgumentTypeError(f"{text} is below 0")
    return value


def share(text: str) -> float:
    if not 0 <= (value := number(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 1")
    return value


def count(text: str) -> int:
    if (value := int(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return value


def pair(text: str) -> tuple[int, int]:
    try:
        first, second = map(count, text.lower().split("x"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not two whole numbers, as in 4x3") from None
    return first, second
