"""Filling a template, so that the page needs no network and users' text stays text."""

from base64 import b64encode
from collections.abc import Collection
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gadfly_coord.console.terminal import safe_lines
from gadfly_coord.render import grid, summary
from gadfly_coord.render.layout import clipped
from gadfly_coord.render.page.diff import diff
from gadfly_coord.render.page.sentences import ROLES, reader
from gadfly_core._support.phrases import counted, listed

_PACKAGE = "gadfly_coord.render.page"


def fill(template: str, styles: Collection[str], **values: object) -> str:
    """The page's policy lets nothing run or load but its own style and script."""
    style = "\n".join(_asset(f"{name}.css") for name in ("base", *styles))
    script = _asset("page.js")
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = _environment().get_template(template)
    return page.render(values, policy=policy, style=Markup(style), script=Markup(script))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(summary=summary, grid=grid, diff=diff, listed=listed, ROLES=ROLES)
    environment.filters.update(
        clipped=clipped,
        counted=counted,
        number="{:,}".format,
        slug=_slug,
        coded=_coded,
        reader=reader,
    )
    return environment


def _asset(name: str) -> str:
    return (files(_PACKAGE) / "assets" / name).read_text(encoding="utf-8")


def _allowed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _visible(value: object) -> object:
    """Escaping leaves alone the characters that hide or reorder text, so they are spelled out."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return safe_lines(value.replace("\r\n", "\n"))
    return value


def _slug(category: str) -> str:
    return category.replace(" ", "-")


def _coded(sentence: str) -> Markup:
    """One of our sentences, with the names that it has between backticks set as code."""
    parts = safe_lines(sentence).split("`")
    if len(parts) % 2 == 0:
        parts = ["`".join(parts)]
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if at % 2 else part for at, part in enumerate(parts))
