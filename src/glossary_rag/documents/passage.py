"""What a document is cut into."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Block:
    """A paragraph, list item, table cell or piece of code, in the source's own words.

    `label` is the column name of a cell, or the lead-in of a paragraph such as "Analogy".
    """

    text: str
    label: str = ""
    kind: Literal["prose", "cell", "code"] = "prose"

    def __str__(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text


@dataclass(frozen=True)
class Passage:
    """The unit of search: a glossary entry, a table row, or paragraphs under one heading.

    `headings` run from the outermost inward. A table row's last heading is its first cell.
    """

    headings: tuple[str, ...]
    blocks: tuple[Block, ...]
    page: int | None = None

    @property
    def title(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def heading(self) -> str:
        return " > ".join(self.headings)

    @property
    def text(self) -> str:
        return "\n".join(map(str, self.blocks))

    @property
    def searchable(self) -> str:
        """What is embedded and indexed by keyword."""
        return f"{self.heading}\n{self.text}".strip()
