"""Rows of values as lines of aligned columns, for every table that a person reads as text."""

from collections.abc import Container, Iterable, Sequence

from busyaces.text import printable


def aligned(rows: Iterable[Sequence[object]], text_columns: Container[int]) -> list[str]:
    """All but the `text_columns` are aligned to the right. No line is wrapped or cut.

    Rich measures the cells, since a character may be two columns wide or none. Its `Table` is not
    used, as that takes a hundred times as long, and a listing can have 10,000 rows.
    """
    from rich.cells import cell_len

    columns = []
    for index, values in enumerate(zip(*rows, strict=True)):
        texts = ["-" if value is None else printable(str(value)) for value in values]
        widths = [*map(cell_len, texts)]
        widest = max(widths)
        pad = str.ljust if index in text_columns else str.rjust
        cells = zip(texts, widths, strict=True)
        columns.append([pad(text, len(text) + widest - width) for text, width in cells])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
