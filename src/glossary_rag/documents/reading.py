"""Reading one file: choosing its reader, and turning every failure into a reason."""

import importlib
from pathlib import Path

from glossary_rag.documents.chunking import Tokens, chunk
from glossary_rag.documents.elements import Element, UnreadableError
from glossary_rag.documents.passage import Passage

# Raise this whenever the same file would give other passages; indexes then read their files again.
READER_VERSION = 1
MAX_FILE_MB = 200

# Each reader is imported only when a file needs it.
READERS = {
    "markdown.read": (".md", ".markdown", ".mdx", ".mdown", ".rmd", ".qmd"),
    "plain.read": (".txt", ".text", ""),
}
SUFFIXES = {suffix: reader for reader, suffixes in READERS.items() for suffix in suffixes}


def load(path: Path) -> bytes:
    """Return a file's bytes. Raises UnreadableError, without opening it, for a wrong type or size."""
    if path.suffix.lower() not in SUFFIXES:
        raise UnreadableError(f"{path.suffix} is not a type that can be read")
    if path.stat().st_size > MAX_FILE_MB * 10**6:
        raise UnreadableError(f"it is larger than {MAX_FILE_MB} MB; split it")
    return path.read_bytes()


def parse(data: bytes, suffix: str) -> list[Element]:
    module, _, function = SUFFIXES[suffix.lower()].partition(".")
    reader = getattr(importlib.import_module(f"glossary_rag.documents.{module}"), function)
    elements: list[Element] = reader(data)
    return elements


def read_passages(path: Path, tokens: Tokens) -> list[Passage]:
    """Raises UnreadableError with the reason, or OSError."""
    if passages := chunk(parse(load(path), path.suffix), tokens):
        return passages
    raise UnreadableError("it holds no text")
