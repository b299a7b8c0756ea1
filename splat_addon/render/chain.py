"""Joins generators and modifiers into the GLSL of one `run_functions`.

Every name that a function declares gets a prefix, so that it meets none of another function's or of
the projection's.
"""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import count, islice

from .functions import HOW_TO_DECLARE, UNIFORM, Function, Generator, Uniform
from .source import INCLUDE, SHADERS

FIRST_LINE = 100_001
"""The number that a compiler gives a function's first line."""

_DIRECTIVE = re.compile(r"#(?:.*\\\n)*.*")
_BRACES = re.compile(r"\{[^{}]*\}")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_NAMED = re.compile(r"(?:#\s*define|\bstruct)\s+(\w+)")
_DECLARED = re.compile(r"(?:\w\s|,)\s*([A-Za-z_]\w*)\s*(?=[=;,{])")
_CAPITALS = re.compile(r"\b(?:float|u?int|bool|[iub]?vec\d|mat\d)\s+([A-Z][A-Z\d_]*)\b")
"""Such a name may be one of the projection's macros, so it needs the prefix even if it is local."""
_WORD = re.compile(r"(?<![.\w])[A-Za-z_]\w*(?=\s*(.?))")
_STRUCT = re.compile(r"\bstruct\s+\w+\s*\{[^{}]*\}")
_LIBRARY = re.compile(r"\w[\w/]*\.lib\.glsl")
_FORBIDDEN = re.compile(r"#\s*(?:pragma|version|line|include)\b|\buniform\b")
_PARTS = {"float": ".x", "int": ".x", "vec2": ".xy", "vec3": ".xyz", "vec4": ""}


def table_name(place: int, number: int) -> str:
    """Of the binding for a table of the function at this place in a chain."""
    return f"table_{place}_{number}"


def chain_code(
    own: Sequence[Function], of_view: Sequence[Function] = (), broken: Container[Function] = ()
) -> str:
    """The uniforms of an instance's `own` functions follow its record; a view's stand apart.

    Those that are `broken` do not run, but keep their rows and their places.
    """
    parts = ["#pragma read vec4 view_values"] if of_view else []
    functions = (*own, *of_view)
    # The splat stays in its own space for as long as a function needs it there.
    leaves = max([at for at, each in enumerate(functions, 1) if each.space == "OBJECT"], default=0)
    calls: list[list[str]] = [[] for _ in functions]
    loads = [*_loads(own, "records_load(at.record.values + {}u)")]
    loads += _loads(of_view, "view_values_load({}u)")
    for place, (function, rows) in enumerate(zip(functions, loads, strict=True)):
        if function in broken:
            continue
        prefix = f"f{place}_"
        parts.extend(_definitions(function, place, prefix))
        calls[place] = [_assignment(uniform, prefix, rows) for uniform in function.uniforms]
        calls[place] += _call(function, prefix, "SPACE_OBJECT" if place < leaves else "space")
    calls.insert(leaves, ["splat = change_space(splat, SPACE_OBJECT, space, at);"])
    return "\n".join(
        [
            *parts,
            "#line 1",
            "Splat run_functions(Splat given, Whereabouts at, int space) {",
            "Splat splat = given;",
            "Splat there = given;",
            *(line for call in calls for line in call),
            "return splat;",
            "}",
        ]
    )


def _loads(functions: Sequence[Function], load: str) -> Iterator[Iterator[str]]:
    """For each function, the GLSL that loads its rows, one after the other."""
    first = 0
    for function in functions:
        yield map(load.format, count(first))
        first += sum(uniform.rows for uniform in function.uniforms)


def _definitions(function: Function, place: int, prefix: str) -> Iterator[str]:
    for found in INCLUDE.finditer(function.code):
        if not (_LIBRARY.fullmatch(found[1]) and (SHADERS / found[1]).is_file()):
            raise function.error(f"there is no library {found[1]}", function.line_of(found.start()))
        yield found[0]
    code = UNIFORM.sub(_blank, INCLUDE.sub(_blank, function.code))
    if stray := _FORBIDDEN.search(code):
        what = HOW_TO_DECLARE if stray[0] == "uniform" else f"{stray[0]} cannot be used like this"
        raise function.error(what, function.line_of(stray.start()))

    outside = _without(_BRACES, _DIRECTIVE.sub(_blank, code), mark="{")
    names = {*_NAMED.findall(code), *_DECLARED.findall(_without(_BRACKETS, outside))}
    names |= set(_CAPITALS.findall(code))
    uniforms, tables = set(), 0
    for kind, name, is_table, _ in function.uniforms:
        if early := re.search(rf"=[^;]*(?<![.\w]){name}\b(?!\s*\()", outside):
            what = f"{name} has its value only inside a function"
            raise function.error(what, function.line_of(early.end()))
        if is_table:
            names |= {f"{name}_load", f"{name}_length"}
            yield from _table(kind, prefix + name, table_name(place, tables))
            tables += 1
        else:
            uniforms.add(name)
            yield f"{kind} {prefix}{name};"
    yield f"#line {FIRST_LINE}"
    yield _prefixed(code, prefix, names, uniforms)


def _prefixed(code: str, prefix: str, names: set[str], uniforms: set[str]) -> str:
    """Members keep their names, and so does a built-in function that a uniform is named like."""
    structs = [range(*found.span()) for found in _STRUCT.finditer(code)]

    def renamed(found: re.Match[str]) -> str:
        word, after = found[0], found[1]
        is_member = after in ";,[" and any(found.start() in each for each in structs)
        is_own = word in names or (word in uniforms and after != "(")
        return prefix + word if is_own and not is_member else word

    return _WORD.sub(renamed, code)


def _blank(found: re.Match[str]) -> str:
    """Everything else keeps its position and its line."""
    return re.sub(".", " ", found[0])


def _without(pairs: re.Pattern[str], code: str, mark: str = " ") -> str:
    """Blanks these brackets, with all that is in them. Each leaves a `mark` where it began."""
    while pairs.search(code):
        code = pairs.sub(lambda found: "\0" + _blank(found)[1:], code)
    return code.replace("\0", mark)


def _table(kind: str, name: str, binding: str) -> Iterator[str]:
    yield f"#pragma read {kind} {binding}"
    yield f"int {name}_length;"
    yield f"{kind} {name}_at(uint i) {{"
    yield f"if (i >= uint({name}_length)) {{ return {kind}(0.0); }}"
    yield f"return {binding}_load(i); }}"
    yield f"#define {name}_load(i) {name}_at(uint(i))"


def _assignment(uniform: Uniform, prefix: str, rows: Iterator[str]) -> str:
    name, row = prefix + uniform.name, ", ".join(islice(rows, uniform.rows))
    if uniform.is_table:
        return f"{name}_length = (int({row}.x) << 16) + int({row}.y);"
    if uniform.kind == "mat4":
        return f"{name} = transpose(mat4({row}));"
    return f"{name} = {uniform.kind}({row}{_PARTS[uniform.kind]});"


def _call(function: Function, prefix: str, home: str) -> list[str]:
    """For a splat that is kept in the space `home`."""
    by_covariance, space = function.form == "Gaussian", f"SPACE_{function.space}"
    arguments = f"context_in({space}, there.position, at)"
    if not isinstance(function, Generator):
        arguments = f"{'as_gaussian(there)' if by_covariance else 'there'}, {arguments}"
    result = f"{prefix}{function.ENTRY}({arguments})"
    if by_covariance:
        result = f"as_splat({result})"
    if space == home or isinstance(function, Generator):
        result = f"change_space({result}, {space}, {home}, at)"
    else:
        result = f"changed_alike(splat, {home}, there, {result}, {space}, at)"
    return [f"there = change_space(splat, {home}, {space}, at);", f"splat = {result};"]
