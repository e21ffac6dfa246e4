"""Filling in the HTML templates. Whatever a template prints is shown as text, never as markup."""

import base64
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from busyaces.text import counted, printable

NO_GAME = "\N{EN DASH}"  # In a cell.


class Marked(NamedTuple):
    """A table's cell that stands out."""

    text: str


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("busyaces_client.results"),
        autoescape=True,
        finalize=_without_control_characters,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(counted=counted, commas="{:,}".format, svg_address=_svg_address)
    environment.tests["marked"] = lambda cell: isinstance(cell, Marked)
    # The style and the pictures must agree on what a phone is.
    environment.globals["PHONE"] = "(max-width: 36rem)"
    return environment


def _without_control_characters(value: object) -> object:
    return value if hasattr(value, "__html__") else printable(str(value))


def _svg_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
