"""HTML from templates, in which every value is escaped."""

import base64
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("glossary_rag.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["last_heading"] = lambda heading: heading.rpartition(" > ")[2]


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def data_url(text: str, media_type: str) -> str:
    """A download that lives in the page, so that no route has to serve files."""
    return f"data:{media_type};charset=utf-8;base64,{base64.b64encode(text.encode(errors='replace')).decode()}"
