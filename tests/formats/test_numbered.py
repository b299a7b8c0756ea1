"""Which files make a sequence."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splat_addon.errors import SplatFileError
from splat_addon.formats.numbered import Pattern, find, look_like_frames


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    prefix=st.sampled_from(["", "take2_", "{a}[*]."]),
    ending=st.sampled_from([".ply", ".compressed.ply", "_left.spz", "/meta.json"]),
    width=st.integers(1, 5),
    numbers=st.builds(range, st.integers(0, 99), st.integers(120, 150), st.integers(1, 9)),
)
def test_names_give_their_numbers_back(prefix, ending, width, numbers):
    paths = [Path(f"/v1/{prefix}{number:0{width}}{ending}") for number in numbers]
    first, found, missing = find(sorted(paths, key=str))
    assert (found, missing) == (numbers, [])
    assert [Pattern(first).path(number) for number in found] == paths


def test_one_file_finds_its_family(tmp_path):
    for name in ("f8.ply", "f9.ply", "f11.ply", "f0010.ply", "f12.sog", "g13.ply"):
        (tmp_path / name).touch()
    assert find([tmp_path / "f11.ply"]) == (
        tmp_path / "f8.ply",
        range(8, 12),
        [tmp_path / "f10.ply"],
    )


@pytest.mark.parametrize("names", [["a.ply"], ["a1.ply", "b2.ply"], ["1" * 12 + ".ply"]])
def test_what_is_no_sequence_is_refused(tmp_path, names):
    with pytest.raises(SplatFileError, match=names[-1]):
        find([tmp_path / name for name in names])


@pytest.mark.parametrize(
    ("names", "verdict"),
    [
        ("f001 f002 f003", True),
        ("1 2 3 4 5 6 7 8 9 10", True),
        ("scan1 scan2 scan3", False),
        ("s20240101 s20240315 s20240316", False),
        ("f001 f002", False),
    ],
)
def test_frames_are_told_from_separate_scans(names, verdict):
    assert look_like_frames([Path(f"/in/{name}.ply") for name in names.split()]) == verdict
