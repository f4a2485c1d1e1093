"""Rows of cells, from any format, become entries that keep their column names."""

import os
import re
from collections.abc import Sequence
from itertools import zip_longest

from glossary_rag.documents.elements import Element, Entry, fold
from glossary_rag.documents.paragraphs import split_link
from glossary_rag.documents.passage import Block

# Columns that name the row. Such a name adds nothing to the title, unlike "Year" or "Rank".
TERM_COLUMNS = ("term", "word", "concept", "name", "title", "entry", "keyword", "question")
LONGEST_TITLE = 120  # characters


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], caption: str = "", page: int | None = None
) -> list[Element]:
    """`header` may be empty. `caption` is the text just above the table, used to recognise tags."""
    names = [fold(name) for name in header]
    cells = [folded for row in rows if any(folded := [fold(cell) for cell in row])]
    cells = [row for row in cells if row != names]  # a header repeated on each page
    if not cells:
        names, cells = [], [names]
    _drop_glued_tag(cells, caption)
    _drop_glued_names(cells, names)
    return [entry(list(zip_longest(names[: len(row)], row, fillvalue="")), page) for row in cells if any(row)]


def entry(fields: Sequence[tuple[str, str]], page: int | None = None) -> Entry:
    """Make an entry of (column name, value) pairs. Its title is the term column, or else the first."""
    fields = [(name, value) for name, value in fields if value]
    names = [name.lower() for name, _ in fields]
    place = next((names.index(name) for name in TERM_COLUMNS if name in names), 0)
    title = fields[place][1].replace("`", "") if fields and len(fields[place][1]) <= LONGEST_TITLE else ""
    if title and names[place] in ("", *TERM_COLUMNS):
        del fields[place]
    blocks = (block for name, value in fields for block in split_link(Block(value, name, "cell")))
    return Entry(title, tuple(blocks), page)


def _drop_glued_tag(rows: list[list[str]], caption: str) -> None:
    """A web page's category badge is copied with each term: "GPUHardware" in the table "Hardware"."""
    firsts = [row[0] for row in rows]
    shared = os.path.commonprefix([first[::-1] for first in firsts])[::-1][-40:]  # noqa: RUF071 (text, not paths)
    for start in range(len(shared) if len(rows) > 1 else 0):
        tag = shared[start:]
        is_tag = tag[0].isupper() and not tag.isupper() and re.search(rf"\b{re.escape(tag)}\b", caption)
        if is_tag and all(first.removesuffix(tag)[-1:].strip() for first in firsts):
            for row in rows:
                row[0] = row[0].removesuffix(tag)
            return


def _drop_glued_names(rows: list[list[str]], names: list[str]) -> None:
    """A page laid out for phones repeats the column's name in each cell: "AnalogyA chef who..."."""
    for column, name in enumerate(names):
        filled = [row for row in rows if column < len(row) and row[column]] if len(name) > 3 else []
        glued = [row for row in filled if _is_glued(name, row[column])]
        if len(glued) * 2 > len(filled):
            for row in glued:
                row[column] = row[column].removeprefix(name)


def _is_glued(name: str, cell: str) -> bool:
    rest = cell.removeprefix(name)
    return rest != cell and rest.count(" ") >= 2 and (rest[0].isupper() or rest[0] in "\"“'‘")
