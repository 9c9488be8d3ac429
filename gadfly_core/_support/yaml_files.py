"""Reading YAML as version 1.2 does, and as it was meant: `no`, `12:30` and `007` are text."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from gadfly_core._support import limits
from gadfly_core._support.text import file_text
from gadfly_core.errors import UsageError, brief

DATA_SUFFIXES = (".yaml", ".yml", ".json")
_QUOTE_IT = "Put a text that holds `: `, `#` or braces in quotes, and indent with spaces."
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]{0,99})",
    "float": r"-?(?:0|[1-9][0-9]{0,99})\.[0-9]+",
    "merge": r"<<",
}
_GLUED_COMMENT = re.compile(r"[ \t]+#[^\s#]")
_MOST_GROWTH = 100  # aliases can make a few lines stand for gigabytes


class Decimal(float):
    """A number that prints as it was written, such as 12.50."""

    written: str

    def __str__(self) -> str:
        return self.written


def file_value(path: Path) -> Any:
    """What a YAML or JSON file holds."""
    return parse_yaml(file_text(path), str(path))


def parse_yaml(text: str, name: str) -> Any:
    """The one value in a file."""
    found = yaml_documents(text, name)
    if len(found) > 1:
        raise UsageError(f"{name} holds several YAML documents", "Remove the `---` between them.")
    return found[0][0] if found else None


def yaml_documents(text: str, name: str) -> list[tuple[Any, list[int]]]:
    """Each document's value, with the line of each item if it is a list, or else its own."""
    import yaml

    loader, found = None, []
    try:
        _check_depth(text, name)
        loader = _loader()(text)
        while loader.check_node():
            node = loader.get_node()
            if _size(node, text, name, {}) > _MOST_GROWTH * len(text) + limits.MIB:
                raise UsageError(f"{name}: its aliases make it too large", "Write fewer of them.")
            items = node.value if node.id == "sequence" else [node]
            found.append((loader.construct_document(node), [i.start_mark.line + 1 for i in items]))
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        where = f"{name}, line {mark.line + 1}" if mark else name
        raise UsageError(
            f"{where}: not YAML ({' '.join(str(problem).split())})", _QUOTE_IT
        ) from None
    except RecursionError:
        raise UsageError(f"{name}: an alias is inside its own anchor", "Write it out.") from None
    return [one for one in found if one[0] is not None]


def yaml_text(value: object) -> str:
    """YAML that reads back as the value, in version 1.1 or 1.2."""
    import yaml

    def text(dumper: Any, one: str) -> Any:
        return dumper.represent_scalar("tag:yaml.org,2002:str", one, "|" if "\n" in one else None)

    dumper: Any = type("Dumper", (yaml.SafeDumper,), {})
    dumper.add_representer(str, text)
    dumper.add_representer(
        Decimal, lambda by, one: by.represent_scalar("tag:yaml.org,2002:float", str(one))
    )
    return str(yaml.dump(value, Dumper=dumper, allow_unicode=True, sort_keys=False, width=100))


def _check_depth(text: str, name: str) -> None:
    """Before libyaml builds the tree, which it does by recursion with no limit."""
    import yaml

    depth = 0
    for event in yaml.parse(text, _loader()):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise UsageError(f"{name}: nested past the limit of {limits.NESTING}", "Flatten it.")


def _size(node: Any, text: str, name: str, sizes: dict[int, int]) -> int:
    """Its size with each alias written out. On the way, refuses what YAML would lose in silence."""
    if node.id == "scalar":
        if not node.style and _GLUED_COMMENT.match(text, node.end_mark.index):
            raise UsageError(
                f"{name}, line {node.end_mark.line + 1}: YAML ends the text at the `#`, "
                f"and leaves only {brief(node.value)}",
                "Put the text in quotes. If it is a comment, put a space after the `#`.",
            )
        return len(node.value) + 1
    if id(node) not in sizes:
        members = node.value
        if node.id == "mapping":
            _check_keys([key for key, _ in node.value if key.id == "scalar"], name)
            members = [member for pair in node.value for member in pair]
        sizes[id(node)] = 1 + sum(_size(member, text, name, sizes) for member in members)
    return sizes[id(node)]


def _check_keys(keys: list[Any], name: str) -> None:
    seen = set()
    for key in keys:
        if key.value in seen:
            raise UsageError(
                f"{name}, line {key.start_mark.line + 1}: the key {brief(key.value)} is repeated",
                "Keep one of the two. A new item of a list starts with `- `.",
            )
        seen.add(key.value)


def _decimal(loader: Any, node: Any) -> Decimal:
    number = Decimal(node.value)
    number.written = node.value
    return number


@cache
def _loader() -> Any:
    import yaml

    base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    loader: Any = type("Loader", (base,), {"yaml_implicit_resolvers": {}})
    for tag, pattern in _SCALARS.items():
        loader.add_implicit_resolver(
            f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None
        )
    loader.add_constructor("tag:yaml.org,2002:float", _decimal)
    return loader
