"""Markdown, through markdown-it."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from glossary_rag.documents import html
from glossary_rag.documents.decoding import decode
from glossary_rag.documents.elements import Element, Heading, Paragraph, fold
from glossary_rag.documents.paragraphs import paragraphs
from glossary_rag.documents.passage import Block
from glossary_rag.documents.tables import table

PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table"])
FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?=\s*[\w-]+ ?[:=])(.{0,10000}?)\n(?:\1|\.\.\.) *(?:\n|$)", re.DOTALL)
TITLE = re.compile(r"^title ?[:=] *[\"']?(.+?)[\"']? *$", re.MULTILINE)
# Any other tag, such as <rank> or <job-id>, is a placeholder in the text.
MARKUP = re.compile(
    r"<!--|</?(a|b|i|u|s|p|em|strong|br|hr|img|span|div|sub|sup|kbd|code|pre|mark|small|center|font|table|t[rdh]"
    r"|thead|tbody|[uod]l|li|h[1-6]|details|summary|figure|picture|blockquote|script|style|nav|section)[\s/>]",
    re.IGNORECASE,
)


def read(data: bytes) -> list[Element]:
    return read_text(decode(data))


def read_text(text: str) -> list[Element]:
    title: list[Element] = []
    if front := FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = [Heading(fold(named), 0) for named in TITLE.findall(front[2])[:1]]
    elements = list(_elements(Node(PARSER.parse(text))))
    has_own_title = elements and isinstance(elements[0], Heading) and elements[0].level == 1
    return elements if has_own_title else [*title, *elements]


def _elements(parent: Node) -> Iterator[Element]:
    for node in parent.children:
        if node.type == "heading":
            yield Heading(fold(_text(node).replace("`", "")), int(node.tag[1]))
        elif node.type == "paragraph":
            first = next((child for child in node.children[0].children if _text(child)), node)
            number = (
                f"{parent.info}. " if parent.type == "list_item" and parent.info and node is parent.children[0] else ""
            )
            yield from paragraphs(number + _text(node), _text(first) if first.type == "strong" else "")
        elif node.type in ("fence", "code_block"):
            yield Paragraph(Block(node.content.strip("\n"), kind="code"))
        elif node.type == "html_block":
            is_markup = MARKUP.match(node.content.lstrip())
            yield from html.read_text(node.content) if is_markup else paragraphs(node.content)
        elif node.type == "table":
            header, *rows = ([_text(cell) for cell in row.children] for part in node.children for row in part.children)
            yield from table(header, rows)
        else:
            yield from _elements(node)


def _text(node: Node) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "html_inline" and MARKUP.match(node.content):
        return " " if node.content.lower().startswith("<br") else ""
    if node.type == "code_inline":
        return f"`{node.content}`"
    return "".join(map(_text, node.children)) if node.children else node.content
