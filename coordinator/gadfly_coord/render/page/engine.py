"""Filling a template, so that the page needs no network and users' text stays text."""

import re
from base64 import b64encode
from functools import lru_cache
from hashlib import sha256
from importlib.resources import files
from itertools import cycle

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gadfly_coord.console.terminal import safe_lines
from gadfly_coord.render.layout import clipped
from gadfly_coord.render.page.sentences import model_names
from gadfly_coord.render.page.sheets import Sheets
from gadfly_core._support.phrases import counted, listed
from gadfly_core.verdict.statistics import interval

_PACKAGE = "gadfly_coord.render.page"
_CODE = re.compile(r"`([^`]+)`|(?<!\S)(--[a-z][a-z-]*)")


def fill(template: str, sheets: Sheets, **values: object) -> str:
    """Every macro can read the `values`. The page's policy lets only its own script run."""
    style, script = _asset("base.css") + _asset("parts.css"), _asset("page.js")
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    environment = _environment()
    environment.globals.update(values, sheets=sheets)
    page = environment.get_template(template)
    return page.render(policy=policy, style=Markup(style), script=Markup(script))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(listed=listed)
    environment.filters.update(
        clipped=clipped,
        counted=counted,
        model_names=model_names,
        number="{:,}".format,
        percent="{:.0%}".format,
        interval=lru_cache(interval),
        sentence=lambda text: text[:1].upper() + text[1:],
        slug=lambda name: name.replace(",", "").replace(" ", "-"),
        coded=_coded,
    )
    return environment


def _asset(name: str) -> str:
    return (files(_PACKAGE) / "assets" / name).read_text(encoding="utf-8")


def _allowed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _visible(value: object) -> object:
    """Escaping leaves alone the characters that hide or reorder text, so they are spelled out."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isprintable():
        return value
    return safe_lines(value.replace("\r\n", "\n"))


def _coded(sentence: str) -> Markup:
    """One of our sentences, with its flags and the names between backticks set as code."""
    tags = "{}", "<code>{}</code>", '<code class="flag">{}</code>'
    parts = zip(cycle(tags), _CODE.split(safe_lines(sentence)), strict=False)
    return Markup().join(Markup(tag).format(part) for tag, part in parts if part)
