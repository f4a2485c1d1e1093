"""reStructuredText, by way of docutils' HTML."""

import re

from docutils.core import publish_parts

from glossary_rag.documents import html
from glossary_rag.documents.decoding import decode
from glossary_rag.documents.elements import Element

SETTINGS = {
    "file_insertion_enabled": False,  # a document must not pull in other files or URLs
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "line_length_limit": 10**9,
    "_disable_config": True,
}
UNDERSTOOD = "code|code-block|sourcecode|list-table|csv-table|table|image|figure|math|contents|include|raw|toctree"


def read(data: bytes) -> list[Element]:
    # docutils drops what stands in Sphinx's directives and roles, so they are made plain first.
    text = re.sub(
        rf"^([ \t]*)\.\. (?!(?:{UNDERSTOOD})::)[\w:-]+::(.*)(?:\n[ \t]+:[\w-]+:(?: .*)?$)*",
        r"\1\2\n\n\1.. container::\n",
        decode(data),
        flags=re.MULTILINE,
    )
    text = re.sub(r"^([ \t]+):(?:linenos|caption|emphasize-lines):.*\n", "", text, flags=re.MULTILINE)
    text = re.sub(r":[\w:-]{1,30}:`~?([^`<]+?)(?: ?<[^`>]*>)?`", r"\1", text)
    return html.read_text(publish_parts(text, writer="html5", settings_overrides=SETTINGS)["html_body"])
