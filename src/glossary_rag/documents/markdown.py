"""Markdown, through markdown-it."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from glossary_rag.documents.decoding import decode
from glossary_rag.documents.elements import Element, Heading, Paragraph, fold
from glossary_rag.documents.paragraphs import paragraphs
from glossary_rag.documents.passage import Block
from glossary_rag.documents.tables import table

PARSER = MarkdownIt("commonmark").enable(["table"])


def read(data: bytes) -> list[Element]:
    return read_text(decode(data))


def read_text(text: str) -> list[Element]:
    return list(_elements(Node(PARSER.parse(text))))


def _elements(parent: Node) -> Iterator[Element]:
    for node in parent.children:
        if node.type == "heading":
            yield Heading(fold(_text(node)), int(node.tag[1]))
        elif node.type == "paragraph":
            first = next((child for child in node.children[0].children if _text(child)), node)
            yield from paragraphs(_text(node), _text(first) if first.type == "strong" else "")
        elif node.type in ("fence", "code_block"):
            yield Paragraph(Block(node.content.strip("\n"), kind="code"))
        elif node.type == "table":
            header, *rows = (
                [_text(cell) for cell in row.children] for part in node.children for row in part.children
            )
            yield from table(header, rows)
        else:
            yield from _elements(node)


def _text(node: Node) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    return "".join(map(_text, node.children)) if node.children else node.content
