"""Bytes to text, whatever the editor saved."""

import codecs
import re
import unicodedata

from glossary_rag.documents.elements import UnreadableError

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")


def decode(data: bytes) -> str:
    """Return composed Unicode with "\\n" line ends. Raises UnreadableError for binary data."""
    text = data.decode(_encoding(data), errors="replace").rstrip("\x00\x1a")
    if len(CONTROL.findall(text[:8192])) > max(2, len(text[:8192]) // 100):
        raise UnreadableError("it holds binary data, not text")
    return unicodedata.normalize("NFC", re.sub("\r+\n|[\r\x85\u2028\u2029]", "\n", text))


def _encoding(data: bytes) -> str:
    for mark, encoding in MARKS.items():
        if data.startswith(mark):
            return encoding
    return "utf-8"
