"""Carrying a promptfoo configuration over to a project. None of its code is run."""

from collections.abc import Collection
from pathlib import Path

from gadfly_core._support.yaml_files import DATA_SUFFIXES, file_value
from gadfly_core.documents.sources import Spec
from gadfly_core.errors import UsageError, plain
from gadfly_core.project.promptfoo.carried import Carried
from gadfly_core.project.promptfoo.prompts import carry_prompt, guess_prompt
from gadfly_core.project.promptfoo.providers import carry_grader, carry_provider
from gadfly_core.project.promptfoo.tests import carry_tests, default_test, read_tests

USUAL_NAMES = ("promptfooconfig.yaml", "promptfooconfig.yml", "promptfooconfig.json")
_OWN_KEYS = {"prompts", "providers", "targets", "defaultTest"}
_NOTES = {"$schema", "description", "tags", "metadata", "assertionTemplates"}


def is_config(spec: Spec) -> bool:
    """True for a whole file that is a promptfoo configuration."""
    path = spec.path
    if path.stem == "promptfooconfig" and path.suffix in (".js", ".cjs", ".mjs", ".ts"):
        raise UsageError(f"{path} is a program, which is never run", "Write it out as YAML.")
    if spec.selector is not None or path.suffix.lower() not in DATA_SUFFIXES:
        return False
    has_keys = isinstance(config := file_value(path), dict) and bool(config.keys() & _OWN_KEYS)
    if path.name in USUAL_NAMES and not has_keys:
        raise UsageError(f"{path} has no `prompts` or `providers`", "Name your prompt's file.")
    return has_keys


def carry_over(path: Path, folder: Path, given: Collection[str]) -> Carried:
    """What the configuration gives a project in `folder`, but for the keys that are `given`."""
    carried = Carried(path, folder)
    config = carried.config
    default = default_test(carried)
    tests = [] if "inputs" in given else read_tests(carried, config.get("tests"))
    if "document" not in given:
        carry_prompt(carried)
    if "document" not in {*given, *carried.keys}:
        guess_prompt(carried, {name for test in [default, *tests] for name in test["vars"]})
    carry_provider(carried, is_replaced=not {"model", "app", "command", "reader"}.isdisjoint(given))
    if (grader := default["options"].pop("provider", None)) and "grader" not in given:
        carry_grader(carried, grader)
    if "inputs" not in given:
        carry_tests(carried, tests, default)
    elif default["assert"] or default["vars"]:
        carried.leave("`defaultTest`", "you named other cases")
    for key in config:
        if key not in {*_OWN_KEYS, *_NOTES, "tests"}:
            carried.leave(f"`{plain(key)}`", "Gadfly has no such setting")
    return carried
