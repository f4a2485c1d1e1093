"""Ruled tables in a PDF, through pdfplumber. Their cells may wrap, so only the rules tell where a row ends."""

import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import pdfplumber

logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns about every oddity of a font


@dataclass(frozen=True)
class RuledTable:
    page: int
    bottom: float  # from the foot of the page, as pdfium measures
    top: float
    left: float
    right: float
    rows: list[list[str]]


def ruled_tables(data: bytes, pages: Sequence[int]) -> list[RuledTable]:
    """It is slow, so it gets only the pages that have lines drawn on them."""
    tables = []
    with pdfplumber.open(io.BytesIO(data), pages=list(pages)) as document:
        for page in document.pages:
            for found in page.find_tables():
                rows = [[(cell or "").replace("-\n", "-") for cell in row] for row in found.extract(x_tolerance=1.5)]
                filled = [sum(map(bool, row)) for row in rows]
                # A frame round a page or a chart's grid has rules too, but few cells with text.
                if max(filled) > 1 and 2 * sum(filled) > len(rows) * len(rows[0]):
                    left, top, right, bottom = found.bbox
                    tables.append(
                        RuledTable(page.page_number, page.height - bottom, page.height - top, left, right, rows)
                    )
            page.close()
    return tables
