"""The report's HTML and style. Everything that is not our own markup passes through `escaped`."""

import base64
from collections.abc import Container, Iterable, Sequence
from html import escape
from typing import NamedTuple

from busyaces.text import printable

_CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PHONE = "(max-width: 36rem)"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; line-height: 1.2; } h2 { margin: 2.2rem 0 .3rem; font-size: 1.25rem; }
h3 { margin: 1.4rem 0 0; font-size: 1rem; }
h1, h3, p, li, summary { overflow-wrap: anywhere; } p { margin: .4rem 0; } img { width: 100%; }
ol, ul { padding-left: 2rem; } li { margin: .3rem 0; }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1rem; } a { color: #005a8c; }
summary { cursor: pointer; padding: .4rem 0; }
.aside { color: #555; }
.passed, .failed { margin: 1rem 0; padding: .5rem 1rem; border-left: 4px solid; }
.passed { border-color: #007a58; background: #eef8f4; }
.failed { border-color: #b3261e; background: #fcefee; }
.table, .wide { overflow: auto; } .table { max-height: 80vh; } .table.whole { max-height: none; }
/* A shadow shows that there is more to the right. At the end, a white patch scrolls over it. */
.table { background: linear-gradient(#fff, #fff) right / 1rem 100% no-repeat local,
                     linear-gradient(to left, #0004, #0000) right / .7rem 100% no-repeat; }
.wide img { min-width: 44rem; }
table { border-spacing: 0; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; text-align: left; border-bottom: 1px solid #ddd; }
th { position: sticky; top: 0; z-index: 1; background: #f3f3f3; vertical-align: bottom; }
.number { text-align: right; } td.number { white-space: nowrap; }
.text { min-width: 6rem; overflow-wrap: anywhere; }
.name { position: sticky; left: 0; white-space: nowrap; } td.name { background: #fff; }
th.name { z-index: 2; } mark { background: #d5f0e5; color: inherit; font-weight: 600; }
@media PHONE {
  body { margin: 1rem auto; padding: 0 .6rem; } h1 { font-size: 1.5rem; }
  table, code { font-size: .85rem; } th, td { padding: .3rem .4rem; }
  .name { white-space: normal; min-width: 6.5rem; overflow-wrap: anywhere; }
}
""".replace("PHONE", _PHONE)


class Marked(NamedTuple):
    """A cell that stands out."""

    value: object


def escaped(value: object) -> str:
    return escape(printable(str(value)))


def document(title: str, preface: Iterable[str], sections: dict[str, list[str]]) -> str:
    """`sections` has the markup under each heading. An empty one is left out."""
    shown = [(h.lower().replace(" ", "-"), h, body) for h, body in sections.items() if body]
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escaped(title)}</title>\n<style>{_STYLE}</style>\n<h1>{escaped(title)}</h1>",
        *preface,
        "<nav>",
        *(f'<a href="#{anchor}">{heading}</a>' for anchor, heading, _ in shown),
        "</nav>",
    ]
    for anchor, heading, body in shown:
        lines += [f'<h2 id="{anchor}">{heading}</h2>', *body]
    return "\n".join([*lines, "</html>\n"])


def paragraph(text: str) -> str:
    return f"<p>{escaped(text)}</p>"


def aside(text: str) -> str:
    return f'<p class="aside">{escaped(text)}</p>'


def folded(summary: str, *markup: str, is_open: bool = False) -> str:
    start = f"<details{' open' * is_open}><summary>{escaped(summary)}</summary>"
    return f"{start}{''.join(markup)}</details>"


def picture(svg: bytes, for_phones: bytes, description: str) -> str:
    source = f'<source media="{_PHONE}" srcset="{_address(for_phones)}">'
    return f"<picture>{source}{_image(svg, description)}</picture>"


def wide_picture(svg: bytes, description: str) -> str:
    """It scrolls sideways on a phone."""
    return f'<div class="wide" tabindex="0">{_image(svg, description)}</div>'


def _image(svg: bytes, description: str) -> str:
    return f'<img alt="{escaped(description)}" src="{_address(svg)}">'


def _address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    text_columns: Container[int] = (),
    *,
    is_whole: bool = False,
) -> str:
    """A column is aligned as numbers are, unless it is one of `text_columns` or headed Player.

    The players stay in sight when it scrolls. Unless `is_whole`, it is no higher than the window.
    """
    kinds = [
        "name" if heading == "Player" else "text" if i in text_columns else "number"
        for i, heading in enumerate(headings)
    ]

    def line(tag: str, cells: Sequence[object]) -> str:
        texts = (
            f"<mark>{escaped(c.value)}</mark>" if isinstance(c, Marked) else escaped(c)
            for c in cells
        )
        return "".join(f'<{tag} class="{k}">{t}</{tag}>' for k, t in zip(kinds, texts, strict=True))

    lines = [line("th", headings), *(line("td", row) for row in rows)]
    body = "".join(f"<tr>{cells}</tr>\n" for cells in lines)
    return f'<div class="table{" whole" * is_whole}" tabindex="0"><table>\n{body}</table></div>'
