"""The strings in a Python, YAML, JSON or TOML file, and the lines that they are written on.

No parser says where a string's words came from, once escapes, folding and joining have moved
them. So each line of it gets a mark with its number, and the file is parsed again.
"""

import ast
import io
import json
import re
import tokenize
import tomllib
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from jsonpointer import escape

from gadfly_core._support.files import parse_json
from gadfly_core.errors import UsageError

_MARK = re.compile("\U0010fffd(\\d+)\U0010fffc")
_FIRST_WORDS = re.compile(r"^[ \t]*(?=\S)", re.MULTILINE)
_QUOTE = re.compile("\"\"\"|'''|[\"']")
_STRING_OR_COMMENT = re.compile(
    r'''\#.*|(?:"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}|\'\'\'[\s\S]*?'{3,5}|"(?:[^"\\]|\\.)*+"'''
    r"""|'[^'\n]*')(?P<key>[ \t]*[:=.])?"""
)

# By selector: a string, or None for a value that cannot serve as a document.
Strings = dict[str, str | None]
Stretches = Iterable[tuple[int, int]]


class Format(NamedTuple):
    """`separator` goes between a file's name and a selector. `stretches` gives offsets that take in
    all that is written of a string, from just inside its quotes."""

    separator: str
    strings: Callable[[str, str], Strings]
    stretches: Callable[[str, str], Stretches]

    def lines(self, text: str, name: str, selector: str, string: str) -> dict[int, int]:
        """For each line of the file that has some of the string, the offset in it of that part."""
        marked = self.strings(_marked(text, self.stretches(text, string)), name).get(selector)
        _, *pieces = _MARK.split(marked or "")
        # A mark can change how white space is folded, so count the other characters.
        counts = accumulate((len("".join(one.split())) for one in pieces[1::2]), initial=0)
        offsets = [at for at, char in enumerate(string) if not char.isspace()]
        starts = zip(pieces[::2], counts, strict=False)
        return {int(line): offsets[count] for line, count in starts if count < len(offsets)}


def _marked(text: str, stretches: Stretches) -> str:
    pieces, done, line = [], 0, 1
    for start, end in stretches:
        for found in _FIRST_WORDS.finditer(text[start:end]):
            pieces.append(text[done : start + found.end()])
            line, done = line + pieces[-1].count("\n"), start + found.end()
            pieces.append(f"\U0010fffd{line}\U0010fffc")
    return "".join([*pieces, text[done:]])


def _python_strings(text: str, name: str) -> Strings:
    try:
        with warnings.catch_warnings(action="ignore"):  # of the user's escapes, such as "\d"
            module = ast.parse(text)
    except (SyntaxError, RecursionError, MemoryError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) else ""
        raise UsageError(f"{name}{line}: not Python that this version can read") from None
    strings: Strings = {}
    for key, value in _assignments(module, ""):
        literal = value.value if isinstance(value, ast.Constant) else None
        strings[key] = literal if isinstance(literal, str) and key not in strings else None
    return strings


def _assignments(parent: ast.AST, scope: str) -> Iterator[tuple[str, ast.expr | None]]:
    """Each name that is set, as `SYSTEM` or `Agent.prompt`, with its value where that is plain."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                is_plain = isinstance(target, ast.Name) and not isinstance(node, ast.AugAssign)
                for part in getattr(target, "elts", [target]):
                    if isinstance(part, ast.Name):
                        yield scope + part.id, node.value if is_plain else None
        elif isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _assignments(node, f"{scope}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _assignments(node, scope)


def _python_stretches(text: str, _: str) -> Stretches:
    offsets = [0, *accumulate(map(len, io.StringIO(text)))]
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        quote = token.type == tokenize.STRING and _QUOTE.search(token.string)
        if quote and token.string[: quote.start()].lower() in ("", "r", "u"):
            start = offsets[token.start[0] - 1] + token.start[1]
            yield start + quote.end(), start + len(token.string) - len(quote[0])


def _yaml_strings(text: str, name: str) -> Strings:
    import yaml

    try:
        return dict(_by_pointer(yaml.safe_load(text), "", set()))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)  # the error's own text quotes the file
        where = f"{name}, line {mark.line + 1}" if mark else name
        raise UsageError(f"{where}: not plain YAML", getattr(error, "problem", "")) from None


def _yaml_stretches(text: str, string: str) -> Stretches:
    import yaml

    tokens: Iterable[Any] = yaml.scan(text, yaml.SafeLoader)
    for above, token in pairwise(tokens):
        if getattr(token, "value", None) == string and not isinstance(above, yaml.KeyToken):
            start, end = token.start_mark.index, token.end_mark.index
            if token.style in ("|", ">"):
                yield text.find("\n", start) + 1, end
            else:
                yield start + bool(token.style), end - bool(token.style)


def _json_strings(text: str, name: str) -> Strings:
    return dict(_by_pointer(parse_json(text, name, UsageError), "", set()))


def _toml_strings(text: str, name: str) -> Strings:
    try:
        return dict(_by_pointer(tomllib.loads(text), "", set()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{name}: not TOML ({error})") from None


def _quoted_stretches(decode: Callable[[str], object], text: str, string: str) -> Stretches:
    """Of JSON or TOML. `decode` reads one string as it is written."""
    for found in _STRING_OR_COMMENT.finditer(text):
        quote = _QUOTE.match(found[0])
        if quote and not found["key"] and decode(found[0]) == string:
            yield found.start() + quote.end(), found.end() - quote.end()


def _toml_string(written: str) -> object:
    return tomllib.loads(f"string = {written}")["string"]


def _by_pointer(value: object, pointer: str, seen: set[int]) -> Iterator[tuple[str, str | None]]:
    yield pointer, value if isinstance(value, str) else None
    if isinstance(value, dict | list) and id(value) not in seen:  # YAML's aliases can repeat it
        seen.add(id(value))
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _by_pointer(member, f"{pointer}/{escape(str(key))}", seen)


_YAML = Format("#", _yaml_strings, _yaml_stretches)
FORMATS = {
    ".py": Format(":", _python_strings, _python_stretches),
    ".yaml": _YAML,
    ".yml": _YAML,
    ".json": Format("#", _json_strings, partial(_quoted_stretches, json.loads)),
    ".toml": Format("#", _toml_strings, partial(_quoted_stretches, _toml_string)),
}
