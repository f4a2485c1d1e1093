"""Plain text, where structure is only implied: by short lines, blank lines, tabs and pipes."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from glossary_rag.documents.decoding import decode
from glossary_rag.documents.elements import Element, Heading, Paragraph, fold
from glossary_rag.documents.paragraphs import LEAD_IN, paragraphs
from glossary_rag.documents.passage import Block
from glossary_rag.documents.tables import table
from glossary_rag.documents.text_tables import TextTable, table_at

BULLET = re.compile(r"\s*[-*+•◦▪‣●·–]\s+(?=\S)")
NUMBERED = re.compile(r"\s*\d{1,3}[.)]\s")
HASHES = re.compile(r"(#{1,6}) +(\S.*)")
RULE = re.compile(r"\s*([-=~*_#])\1{2,}\s*")
SECTION_NUMBER = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)[.)]? (?![KMGTPE]i?[BFbW])[^\W\d_a-z]")
SENTENCE_END = re.compile(r"""[.!?:。！？]["'”’)\]]*$""")
# What a copied web page or slide brings along: page numbers, "03 / SECTION", and the words of its controls.
FURNITURE = re.compile(
    r"(?-i:\d{1,3} ?[/|·] ?[A-Z][A-Z &]+)|page \d+(?: of \d+)?|- \d+ -|skip to (?:main )?content|back to top"
    r"|no (?:matching \w+|results|matches) found\.?|try (?:a different|another) search.{0,40}"
    r"|(?:accept|reject)(?: all)? cookies|share (?:this|on) \w+|toggle (?:navigation|menu)",
    re.IGNORECASE,
)
WIDEST_WRAP = 200  # characters; longer lines are whole paragraphs


@dataclass(frozen=True)
class Line:
    """A line, or hard-wrapped lines joined again."""

    text: str
    spaced: bool  # a blank line or a table is above it
    page: int | None = None


Piece = Line | TextTable | Element


def read(data: bytes) -> list[Element]:
    return read_text(decode(data))


def read_text(text: str) -> list[Element]:
    lines = text.replace("\f", "\n\n").split("\n")
    return find_headings(_pieces(lines, _wrap_width(lines)))


def _wrap_width(lines: Sequence[str]) -> int | None:
    """The column at which the text was hard-wrapped, judged by lines that break off mid-sentence."""
    broken = sorted(
        len(line.rstrip())
        for line, following in itertools.pairwise(lines)
        if 25 <= len(line) <= WIDEST_WRAP
        and "\t" not in line.strip()
        and following.lstrip()[:1].islower()
        and not SENTENCE_END.search(line.rstrip())
    )
    return broken[len(broken) * 3 // 4] if broken else None


def _pieces(lines: Sequence[str], width: int | None) -> list[Piece]:
    pieces: list[Piece] = []
    at, spaced = 0, True
    while at < len(lines):
        line, end = lines[at], at + 1
        piece: Piece | None
        if not line.strip() or RULE.fullmatch(line) or FURNITURE.fullmatch(line.strip()):
            piece = None
        elif line.startswith("```"):
            while end < len(lines) and not lines[end].startswith("```"):
                end += 1
            piece, end = Paragraph(Block("\n".join(lines[at + 1 : end]), kind="code")), end + 1
        elif found := table_at(lines, at):
            piece, end = found
        elif hashes := HASHES.match(line):
            piece = Heading(fold(hashes[2].rstrip("# ") or hashes[2]), len(hashes[1]))
        elif end < len(lines) and RULE.fullmatch(lines[end]) and _is_short(fold(line)):
            piece = Heading(fold(line), 1 if "=" in lines[end] else 2)
        else:
            while end < len(lines) and _runs_on(lines[end - 1], lines[end], width) and not table_at(lines, end):
                end += 1
            piece = Line(fold(" ".join(lines[at:end])), spaced)
        if piece:
            pieces.append(piece)
        at, spaced = end, not isinstance(piece, Line)
    return pieces


def _runs_on(line: str, following: str, width: int | None) -> bool:
    line, words = line.rstrip(), following.split(maxsplit=1)
    if not words or not width or len(line) > WIDEST_WRAP or RULE.fullmatch(following) or HASHES.match(following):
        return False
    ended = SENTENCE_END.search(line)
    full = len(line) + 1 + len(words[0]) > width * 0.9
    if BULLET.match(following) or NUMBERED.match(following):
        return full and not ended and following.lstrip()[0] == "–"
    if LEAD_IN.match(following.lstrip()) and (not full or (ended and words[0][0].isupper())):
        return False
    return full or (not ended and words[0][0].islower() and len(line) > width / 2)


def find_headings(pieces: Sequence[Piece]) -> list[Element]:
    """Decide which bare lines are headings, and turn lines and tables into elements."""
    levels = [_heading_level(pieces, at) for at in range(len(pieces))]
    elements: list[Element] = []
    heading = Heading("", 0)
    for at, piece in enumerate(pieces):
        if isinstance(piece, TextTable):
            # A caption such as "Hardware 5 terms" is a badge with a count, and says nothing.
            if piece.caption and not re.search(r"\b\d+ \w+s$", piece.caption):
                elements.append(Heading(piece.caption, heading.level + 1))
            elements += table(piece.header, piece.rows, f"{heading.text} {piece.caption}")
        elif not isinstance(piece, Line):
            elements.append(piece)
            heading = piece if isinstance(piece, Heading) else heading
        elif levels[at]:
            heading = Heading(piece.text, levels[at], piece.page)
            if at + 1 < len(pieces) and levels[at + 1] == levels[at]:
                heading = replace(heading, level=levels[at] - 1)  # the outer of two in a row
            elements.append(heading)
        else:
            bullet = BULLET.match(piece.text)
            elements += paragraphs(piece.text[bullet.end() if bullet else 0 :], page=piece.page)
    return elements


def _heading_level(pieces: Sequence[Piece], at: int) -> int:
    """0 for anything but a short line that introduces something longer."""
    line = _short_line(pieces, at)
    if not line or at + 1 == len(pieces):
        return 0
    before, after = _short_line(pieces, at - 1), _short_line(pieces, at + 1)
    above = pieces[at - 1] if at else None
    if before and not line.spaced and (at > 1 or after):
        return 0  # an item of a list without bullets
    if after and (_short_line(pieces, at + 2) or not after.spaced) and at > 0:
        return 0
    if isinstance(above, Line) and above.text.endswith(":"):
        return 0
    if not line.text[0].isdigit():
        named = line.text[0].isupper() or re.match(r"[a-z]+[A-Z\d]", line.text) or _is_term(line, after)
        return 2 if named else 0
    # Of lines that open with a number, "2.1 Storage" is a heading; "8 GPUs" and "2. Reboot" are not.
    number = SECTION_NUMBER.match(line.text)
    below = pieces[at + 1]
    if not number or not line.spaced or (isinstance(below, Line) and NUMBERED.match(below.text)):
        return 0
    if after and after.text[0].isdigit() and not after.text.startswith(f"{number[1]}."):
        return 0
    if before and before.text[0].isdigit() and not number[1].startswith(f"{before.text.split()[0].rstrip('.')}."):
        return 0
    return 2 + number[1].count(".")


def _is_term(line: Line, after: Line | None) -> bool:
    """A lower-case term above its definition, or a heading in a script without capitals."""
    return line.spaced and not after and bool(re.fullmatch(r"[^\W\d_][\w-]*(?: [\w-]+)?", line.text))


def _short_line(pieces: Sequence[Piece], at: int) -> Line | None:
    piece = pieces[at] if 0 <= at < len(pieces) else None
    return piece if isinstance(piece, Line) and _is_short(piece.text) else None


def _is_short(text: str) -> bool:
    if not 0 < len(text) <= 90 or len(text.split()) > 12 or not text[0].isalnum():
        return False
    is_field = LEAD_IN.match(text) and not re.match(r"(?:Chapter|Part|Section|Lecture|Week|Appendix) ", text)
    return not is_field and not re.search(r"""[.,;:!。]["'”’)]?$|://| = """, text)
