"""Finding the typed quantities and the names in a question."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.patterns import FIGURES, INDEX, JOINED, NAMES, NUMBER, RANK, SHORTHAND
from glossary_rag.calculator.quantities import QUANTITIES
from glossary_rag.calculator.spelling import UNIT_WORDS, normalize
from glossary_rag.calculator.units import BYTES, TIMES
from glossary_rag.errors import InputError

SCALES = {"k": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_UNIT_SIZES = BYTES | TIMES | {f"{name}/s": size for name, size in BYTES.items()}


@dataclass(frozen=True)
class Mention:
    """A figure or a name. A size, a rate, a time or a share gets its meaning from the words around it."""

    slot: str
    value: Any
    start: int
    end: int
    unit: str = ""


@dataclass(frozen=True)
class Scan:
    text: str  # normalized; mentions give places in it
    rest: str  # the same, with "@" over every mention
    mentions: tuple[Mention, ...]

    def of(self, *slots: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.slot in slots]

    def before(self, mention: Mention) -> str:
        """The words of its clause that lead up to a mention."""
        return re.split(r"[.?!;] ", self.text[max(0, mention.start - 60) : mention.start])[-1]

    def after(self, mention: Mention) -> str:
        return re.split(r"[.?!;](?: |$)", self.text[mention.end : mention.end + 60])[0]


class _Claims:
    def __init__(self, text: str) -> None:
        self.rest = text.replace("@", " ")
        self.mentions: list[Mention] = []

    def matches(self, pattern: str) -> Iterator[re.Match[str]]:
        return _compiled(pattern).finditer(self.rest)

    def add(self, slot: str, value: Any, span: tuple[int, int], unit: str = "") -> None:
        start, end = span
        self.mentions.append(Mention(slot, value, start, end, unit))
        self.rest = f"{self.rest[:start]}{'@' * (end - start)}{self.rest[end:]}"


def scan(question: str, catalog: Catalog) -> Scan:
    text = normalize(question)
    claims = _Claims(text)
    for slot in ("model", "gpu", "link"):
        for pattern, name in _catalog_patterns(catalog, slot):
            for match in claims.matches(pattern):
                claims.add(slot, name, match.span())
    for slot, names in NAMES.items():
        for name, pattern in names.items():
            for match in claims.matches(rf"\b(?:{pattern})\b"):
                claims.add(slot, name, match.span())
    for slot, patterns in FIGURES.items():
        if slot == "gpus_per_node":
            _claim_ranks(claims)
            _name_counted_gpus(claims)
        for match in claims.matches("|".join(patterns)):
            _claim_figure(claims, slot, match)
    return Scan(text, claims.rest, tuple(sorted(claims.mentions, key=lambda mention: mention.start)))


def number(text: str, *, binary_k: bool = False) -> float:
    digits, scale = re.findall(r"(.*?) ?(k|million|billion|trillion)?$", text)[0]
    value = float(digits)
    # "8k tokens" is 8192, as "16k GPUs" is 16384; "50k hours" is not.
    if scale == "k" and binary_k and value in (1, 2, 4, 8, 16, 32, 64, 128, 256):
        return value * 1024
    return value * SCALES.get(scale, 1)


def _claim_figure(claims: _Claims, slot: str, match: re.Match[str]) -> None:
    figure, *words = (group for group in match.groups() if group)
    value, unit = number(figure, binary_k=slot == "tokens"), ""
    if slot == "flops":
        value *= 1e12 if words[0][0] == "t" else 1e15
    elif slot == "share" or (slot == "mfu" and value > 1):
        value /= 100
    elif words:
        unit = UNIT_WORDS[words[0]]
        value *= _UNIT_SIZES[unit]
    start = match.start()
    end = match.end()
    if slot == "gpus_per_node":  # "4 nodes of 8 GPUs" and "4 8-GPU nodes" have yet to give their count of nodes
        start += len("nodes") if match[0].startswith("node") else 0
        end -= len(" nodes") if re.search(r"(?:gpu|card|way|@) nodes$", match[0]) else 0
    claims.add(slot, value, (start, end), unit)
    if slot == "parameters":  # "7, 13 and 70 billion"
        lead = re.search(rf"((?:{NUMBER}, )*{NUMBER}),? (?:and|or|vs\.?|versus) $", claims.rest[:start])
        for item in re.finditer(NUMBER, lead[1]) if lead and figure.endswith("illion") else ():
            at = start - len(lead[0]) + item.start() if lead else 0
            claims.add(slot, number(f"{item[0]} {figure.split()[1]}"), (at, at + len(item[0])))


def _claim_ranks(claims: _Claims) -> None:
    if re.search(r"\branks?\b|\bhop\b|(?:same|different) nodes?", claims.rest):
        pair = r"(?<![\w.])(?<!ranks )(?<!rank )(?<!from )(\d+) (?:and|to|&) (\d+)\b(?! ?(?:@|gpus|cards|nodes|per\b))"
        for match in claims.matches(pair) if not re.search(rf"{RANK}{INDEX}", claims.rest) else ():
            for group in (1, 2):
                claims.add("rank", float(match[group]), match.span(group))
    for match in claims.matches(rf"{RANK}{INDEX}(?:{JOINED}{INDEX})*"):
        counted = re.search(r"(?:\d|\d @+|per|each|many) $", claims.rest[: match.start()])
        if match[0].startswith(("rank ", "global", "process rank")) or not counted:
            for index in re.finditer(r"(?:(?<=[a-z] )-)?\d+(?:\.\d+)?", match[0]):
                start = match.start() + (index.start() if re.search(r"\d", match[0][: index.start()]) else 0)
                claims.add("rank", float(index[0]), (start, match.start() + index.end()))


def _name_counted_gpus(claims: _Claims) -> None:
    """Let "64 H100s" be read as "64 GPUs" is."""
    for mention in [mention for mention in claims.mentions if mention.slot == "gpu"]:
        before, after = claims.rest[: mention.start], claims.rest[mention.end :]
        if re.search(r"\d ?x?[ @]*$", before) and not re.match(r"[ @]*(?:gpu|card|node)", after):
            claims.rest = before + "gpus".rjust(mention.end - mention.start, "@") + after


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub("|".join(SHORTHAND), lambda short: SHORTHAND[short[0]], pattern))


@functools.lru_cache(maxsize=12)
def _catalog_patterns(catalog: Catalog, slot: str) -> list[tuple[str, str]]:
    """The longest names first, so that "A100 40GB" is not read as "A100"."""
    spellings = {
        normalize(spelling): name for name, row in catalog.entries(slot).items() for spelling in (name, *row.aliases)
    }
    patterns = []
    for spelling in sorted(spellings, key=len, reverse=True):
        parts = re.findall(r"[^\W\d_]+|\d+(?:\.\d+)?|[/+]", spelling)
        pattern = "[ _-]?".join(map(re.escape, parts)).replace("a[ _-]?1", "a1")  # not "a 100B model"
        patterns.append((rf"(?:\b|(?<=\dx)){pattern}(?:'?s)?\b(?!\.\d)", spellings[spelling]))
    return patterns


def typed_value(name: str, text: str, catalog: Catalog) -> Any:
    """One input as it is typed in a flag or a form: "70B", "400 Gb/s", "40%". Raises InputError."""
    quantity = QUANTITIES[name]
    if quantity.kind in ("name", "flag"):
        return text if quantity.kind == "name" else True
    spelled = normalize(text)
    if re.fullmatch(rf"{NUMBER}(?: (?:million|billion|trillion))?", spelled):
        value = number(spelled, binary_k=name == "tokens")
        # 80 bytes for a card, or 50 bytes a second for a link, is never what was meant.
        if quantity.kind not in ("bytes", "rate", "flops") or not 0 < value < 10_000:
            return value
    slot = {"bytes": "size", "copies": "multiple"}.get(quantity.kind, quantity.kind)
    scanned = scan(text, catalog)
    if len(scanned.of(slot)) == 1 and not scanned.rest.strip("@ "):
        return scanned.of(slot)[0].value
    example = {
        "bytes": "80 GB",
        "rate": "50 GB/s",
        "time": "30 min",
        "flops": "400 TFLOPS",
        "share": "40%",
        "large": "70B",
    }
    raise InputError(f"{quantity.title} is {text[:40]!r}. Write it like this: {example.get(quantity.kind, '8')}")
