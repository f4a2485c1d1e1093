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
    return unicodedata.normalize("NFC", re.sub("\r+\n|[\r\x85\u2028\u2029]", "\n", text.replace("\x00", "")))


def decode_data(data: bytes) -> str:
    """For tables and records, which are often pasted from a chat with their code fence."""
    text = decode(data)
    fenced = re.fullmatch(r"\s*```\w*\n(.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def _encoding(data: bytes) -> str:
    for mark, encoding in MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    if head.count(0) > len(head) // 4 and min(head[0::2].count(0), head[1::2].count(0)) <= len(head) // 40:
        return "utf-16-le" if head[1::2].count(0) > head[0::2].count(0) else "utf-16-be"
    text = data.decode(errors="replace")
    damaged = text.count("\ufffd")
    if damaged * 2 <= len(text) - len(text.encode("ascii", "ignore")) - damaged or not damaged:
        return "utf-8"  # at worst with a few bad bytes, as in a file that was cut short
    # Western text has an accent here and there. In other scripts, whole words lie outside ASCII.
    sample = data[:100_000]
    if sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample))) * 4 < len(re.findall(rb"[\x80-\xff]", sample)):
        return "mac-roman" if _is_mac_roman(sample) else "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    return guess.encoding if guess else "cp1252"


def _is_mac_roman(data: bytes) -> bool:
    """Old Mac files have their accented letters where Windows has symbols, which never stand inside a word."""
    return len(re.findall(rb"[a-z][\x80-\x84\x86-\x90\x9d\x9f][a-z]", data)) > len(re.findall(rb"[\xe0-\xfc]", data))
