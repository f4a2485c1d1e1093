"""The names that a passage goes by: its title and its aliases."""

import re
import unicodedata

from glossary_rag.documents.passage import Passage

ALIAS_LABEL = re.compile(
    r"also (?:called|known as|written)|alias(?:es)?|a\.?k\.?a\.?|synonyms?|acronyms?|abbreviations?"
    r"|short for|stands for|full name|other names?",
    re.IGNORECASE,
)
PARENTHESIS = re.compile(r"\(([^()]*)\)")
SEPARATOR = re.compile(r"[,;|]| / | or ")
LONGEST_NAME = 120  # characters


def names_of(passage: Passage) -> set[str]:
    """The keys of the title, of its parts in and out of parentheses, and of the listed aliases."""
    lists = [block.text for block in passage.blocks if ALIAS_LABEL.fullmatch(block.label.replace("_", " "))]
    names = [passage.title, PARENTHESIS.sub("", passage.title)]
    for text in [*PARENTHESIS.findall(passage.title), *lists]:
        for part in [PARENTHESIS.sub("", text), *PARENTHESIS.findall(text)]:
            names += SEPARATOR.split(part)
    return {key for name in names if len(name) <= LONGEST_NAME and (key := name_key(name))}


def name_key(name: str) -> str:
    """Equal for "KV caches", "kv-cache" and "KVCache". Keeps what tells C from C++, and 1.4 from 14."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    key = "".join(re.findall(r"[^\W_]|[+#]|(?<=\d)\.(?=\d)", letters))
    # Two letters and an s are more often an acronym (TLS, K8s) than a plural.
    return key[:-1] if len(key) > 3 and key.endswith("s") and not key.endswith("ss") else key
