"""HTML, without the navigation."""

import re
import warnings
from collections.abc import Iterable, Iterator

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, Tag

from glossary_rag.documents.decoding import decode
from glossary_rag.documents.elements import Element, Heading, Paragraph, fold
from glossary_rag.documents.paragraphs import paragraphs
from glossary_rag.documents.passage import Block
from glossary_rag.documents.tables import table
from glossary_rag.documents.text_tables import is_header

FURNITURE = (
    "script, style, template, noscript, svg, nav, button, select, head, [hidden], [aria-hidden=true], "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], body > footer, "
    ".navbar, .breadcrumb, .breadcrumbs, .headerlink, .mw-editsection, .cookie-banner, div.sidebar, #sidebar"
)
INLINE = frozenset(
    "a abbr b bdi big br cite code del dfn em font i img ins kbd label mark q s samp small span strong sub sup time "
    "tt u var wbr".split()
)
TERM_LEVEL = 7
WIDEST_SPAN = 100  # columns or rows


def read(data: bytes) -> list[Element]:
    return read_text(decode(data))


def read_text(text: str) -> list[Element]:
    with warnings.catch_warnings(action="ignore"):  # it warns about text that looks like XML or a file name
        page = BeautifulSoup(text, "lxml")
    for tag in page.select(FURNITURE):
        tag.extract()
    return list(_elements((page.select_one("main, [role=main]") or page).children))


def _elements(nodes: Iterable[PageElement]) -> Iterator[Element]:
    run: list[PageElement] = []
    for node in nodes:
        if isinstance(node, Tag) and (node.name not in INLINE or node.find(["p", "div", "table", "h1", "h2", "h3"])):
            yield from _paragraph(run)
            yield from _block(node)
            run = []
        else:
            run.append(node)
    yield from _paragraph(run)


def _paragraph(nodes: list[PageElement]) -> list[Element]:
    first = next((node for node in nodes if _text(node).strip()), None)
    is_bold = isinstance(first, Tag) and first.name in ("b", "strong")
    return paragraphs("".join(map(_text, nodes)), _text(first) if first and is_bold else "")


def _block(tag: Tag) -> Iterable[Element]:
    if re.fullmatch(r"h[1-6]|dt|summary", tag.name):
        return [Heading(fold(_text(tag).replace("`", "")), int(tag.name[1]) if tag.name[0] == "h" else TERM_LEVEL)]
    if tag.name == "pre":
        return [Paragraph(Block(tag.get_text().strip("\n"), kind="code"))]
    if tag.name == "table" and not tag.find(["table", "h1", "h2", "h3"]):  # otherwise it only lays the page out
        return _table(tag)
    return _elements(tag.children)


def _table(tag: Tag) -> list[Element]:
    rows: list[dict[int, str]] = [{} for _ in tag.find_all("tr")]
    for at, row in enumerate(tag.find_all("tr")):
        column = 0
        for cell in row.find_all(["td", "th"]):
            while column in rows[at]:
                column += 1
            for spanned in rows[at : at + _span(cell, "rowspan")]:
                spanned[column] = _text(cell)
            column += _span(cell, "colspan")
    cells = [[row.get(column, "") for column in range(max(row) + 1)] for row in rows if row]
    first = tag.find("tr")
    has_header = len(cells) > 1 and first and (not first.find("td") or (not tag.find("th") and is_header(cells[0])))
    caption = paragraphs(_text(tag.caption)) if tag.caption else []
    return [*caption, *(table(cells[0], cells[1:]) if has_header else table([], cells))]


def _span(cell: Tag, name: str) -> int:
    stated = str(cell.get(name, ""))
    return max(1, min(int(stated), WIDEST_SPAN)) if stated.isdecimal() else 1


def _text(node: PageElement) -> str:
    if not isinstance(node, Tag):
        return str(node) if type(node) is NavigableString else ""  # its subclasses are comments and the like
    inner = "".join(map(_text, node.children))
    if node.name == "sup" and inner.strip().lstrip("-−").isdigit():
        return f"^{inner}"  # or 10 to the 9th would read as 109
    if node.name == "code":
        return f"`{inner}`"
    return inner if node.name in INLINE and node.name != "br" else f" {inner} "
