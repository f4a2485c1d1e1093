"""Jupyter notebooks: their text and their code, without the outputs."""

import json

from glossary_rag.documents import markdown
from glossary_rag.documents.decoding import decode
from glossary_rag.documents.elements import Element, Paragraph
from glossary_rag.documents.passage import Block


def read(data: bytes) -> list[Element]:
    notebook = json.loads(decode(data))
    elements: list[Element] = []
    for sheet in notebook.get("worksheets", [notebook]):  # format 3 has worksheets
        for cell in sheet["cells"]:
            source = "".join(cell.get("source") or cell.get("input") or "")
            is_code = cell["cell_type"] == "code"
            elements += [Paragraph(Block(source.strip("\n"), kind="code"))] if is_code else markdown.read_text(source)
    return elements
