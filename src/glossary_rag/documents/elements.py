"""What every reader produces: a flat run of headings, paragraphs and table rows."""

import re
from dataclasses import dataclass

from glossary_rag.documents.passage import Block

# Invisible characters that split words for search: soft hyphen, zero-width space, byte-order mark, controls
# and a terminal's colour codes.
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ufffe\ud800-\udfff]")


class UnreadableError(Exception):
    """A file can't be indexed. The message is the reason, and reads on from the file's name."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    page: int | None = None


@dataclass(frozen=True)
class Paragraph:
    block: Block
    page: int | None = None


@dataclass(frozen=True)
class Entry:
    """A table row or a defined term, which is a passage by itself."""

    title: str
    blocks: tuple[Block, ...]
    page: int | None = None


Element = Heading | Paragraph | Entry


def fold(text: str) -> str:
    """Make every run of white space a single space."""
    return " ".join(INVISIBLE.sub("", text).split())
