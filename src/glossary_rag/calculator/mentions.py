"""Finding the typed quantities and the names in a question."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.quantities import QUANTITIES
from glossary_rag.calculator.spelling import normalize
from glossary_rag.calculator.units import BYTES, TIMES
from glossary_rag.errors import InputError

SCALES = {"k": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
SIZE_UNITS = {name.lower(): name for name in BYTES if not name.endswith("b")} | {"byte": "bytes"}
RATE_UNITS = {f"{word}/s": f"{name}/s" for word, name in SIZE_UNITS.items()}
RATE_UNITS |= {f"{prefix.lower()}bit/s": f"{prefix}b/s" for prefix in "MGT"}
TIME_UNITS = {
    word: name
    for name, words in {
        "µs": "us microsecond microseconds",
        "ms": "ms msec millisecond milliseconds",
        "s": "s sec secs second seconds",
        "min": "min mins minute minutes",
        "h": "h hr hrs hour hours",
        "days": "d day days",
        "weeks": "week weeks",
        "months": "month months",
        "years": "yr yrs year years",
    }.items()
    for word in words.split()
}
UNIT_WORDS = SIZE_UNITS | RATE_UNITS | TIME_UNITS
_UNIT_SIZES = BYTES | TIMES | {f"{name}/s": size for name, size in BYTES.items()}

_START = r"(?<![\w.$])(?<!\w-)"
NUMBER = rf"(?:{_START}-|{_START}|(?<=\dx))(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?(?:k\b)?"
# What "#", "~", "≈" and the words in capitals stand for in the patterns below.
_SHORTHAND = {
    "#": rf"({NUMBER}(?: (?:million|billion|trillion))?)(?!\.?\d)",
    "≈": r"(?: ?[=:] ?| (?:(?:is|of|was|at|to|be|set to|equals?|only|just|about) )*)",
    "~": "[ -]?",
    "GPUS": r"(?:gpus?|cards?|ranks|workers?|process(?:es)?)\b",
    "NODES": r"nodes?\b",
    "EACH": r"(?:per|in each|on each|in every|each|to a|in a|a|/|for each|for|in 1|in the|inside each)",
    "HAS": r"(?:(?:only|each|all|that|which|now) )?(?:with|of|has|have|having|had|holds?|holding|carr(?:y|ies)"
    r"|contains?|got|comes? with|gets?|takes?|fits?)(?: only| just)?",
    "SKIP": r"(?:[ @]+|-)",
}

# Each slot's patterns, in the order that they claim the text. "@" marks text that is already claimed.
# fmt: off
_FIGURES = [
    ("bytes_per_parameter", r"# bytes?(?: (?:per|a|for each|for every) |/)param\w*|bytes (?:per |/)param\w*≈#"),
    ("bytes_per_weight", r"# bytes?(?:(?: (?:per|a) |/)(?:weight|value|element|number)| each| apiece| weights)"),
    ("flops_per_token", r"# ?flops? per param\w*(?: per token)?"),
    ("training_tokens", rf"({NUMBER} (?:billion|trillion)|\d[\d.]*e\+?\d+)~(?:training |of )?tok(?:en)?s?\b"),
    ("parameters", rf"#~(?:param\w*|weights)\b|({NUMBER} (?:billion|trillion))\b(?! (?:dollar|user|row|byte|ye))"
                   rf"|({NUMBER} million)\b(?! (?:tok|dollar|user|row|byte|hour|gpu|step|sample|image|doc|people))"
                   rf"|({NUMBER}e\+?\d+)\b(?! ?(?:[kmgt]i?b|byte|gpu|node|hour|flop|s\b))"
                   r"|param(?:eter)?s?(?: count)?(?: ?[=:] ?| is )#"),
    ("multiple", r"# ?(?:[x*] ?|times |lots of |multiples of )?p\b|# (?:\w+ ){0,2}?cop(?:y|ies)\b"
                 r"|# times (?:the|its) (?:param|weight|model)\w*"),
    ("size", rf"#~({'|'.join(SIZE_UNITS)})\b(?!/s)"),
    ("rate", rf"#~({'|'.join(RATE_UNITS)})"),
    ("flops", r"# ?(t|p|tera|peta) ?flop(?:s|/s)?"),
    ("time", rf"#~({'|'.join(TIME_UNITS)})\b"),
    ("share", r"#%"),
    ("mfu", r"mfu≈#|# mfu"),
    ("kv_heads", r"#~kv heads|kv heads≈#"),
    ("heads", r"#~(?:attention |query )?heads\b"),
    ("head_size", r"(?:head[ _]?(?:size|dim\w*)|d_head|(?<=@ )(?:each )?of (?:size|dim\w*))≈#|#~(?:head ?)?dim\w*"),
    ("hidden_size", r"(?:hidden(?:[ _]?(?:size|dim\w*))?|d_model|\bh)≈#|# hidden"),
    ("layers", r"#~(?:transformer )?layers?\b|layers(?: ?[=:] ?| )#(?! ?(?:@|and \d|[a-z]+ heads))(?=[,.;?]|$| [a-z]+ \d)"),
    ("tensor_degree", r"(?:\btp|tensor(?:[ -]parallel\w*)?)(?: degree| size)?(?:≈| (?:over|across) )#(?: gpus)?"
                      r"|\btp-?(\d+)|#-way (?:tp|tensor)"),
    ("data_degree", r"(?:\bdp|data[ -]parallel\w* (?:degree|size))≈#|\bdp-?(\d+)|#-way (?:dp|data)"),
    ("stages", r"#~(?:pipeline |pp )?stages?\b(?! boundar)|(?:\bpp|pipeline(?:[ -]parallel\w*)?)(?: degree| size| depth)?≈#"
               r"(?! micro)|\bpp-?(\d+)|#-way (?:pp|pipeline)"),
    ("batch", r"(?:micro)?batch(?:[ _-]?size)?≈#|\bbs ?=? ?#|\bb ?= ?#"
              r"|# (?:concurrent |parallel |simultaneous |such )?(?:sequences?|requests?|users?|conversations?|chats?)\b"),
    ("micro_batches", r"#~(?:accumulated |gradient )?(?:microbatch(?:es)?|micro~steps|(?:grad\w* )?accum\w*)"
                      r"|(?:accum\w*(?: steps)?|microbatches)≈#"),
    ("tokens", r"#~(?:tok(?:en)?s?|context|ctx|seq\w*)\b"
               r"|(?:context|ctx|seq\w*|\bs(?= ?=))(?:[ _](?:len\w*|window|size))?≈#"),
    ("steps", r"#~(?:training |optimizer )?(?:steps|iterations)\b"),
    ("failures", r"# (?:\w+ ){0,2}?(?:failures|interruptions|crashes|stops)\b"),
    ("local_rank", r"local (?:rank|index|gpu|id)≈#"),
    ("gpus_per_node", r"#x?SKIP?(?:GPUSSKIP?)?EACH ?NODES|#x?SKIP(?:GPUS )?(?:each|apiece|in each|on each|inside)\b"
                      r"(?! (?:is|has|slow|fail|with|of|achiev|at|having|gpu|rank|step|hold|send|runn))"
                      r"|#[ -](?:gpu|card|way)[ -]NODES|NODES (?:\w+ ){1,3}#(?:-way| gpu\b)|#x ?@+ NODES|(?:GPUS|nproc)[ _-]?(?:per|/)[ _-]?node≈#"
                      r"|NODES,? (?:HAS|are|x|times|each|\*) ?#(?:x?SKIP?GPUS|(?![\w%]| (?:NODES|or|and \d)))"
                      r"|(?<=node)s\b[^.?]{,25} and (?:each )?have # GPUS|each (?!of)(?:1 )?HAS #x?SKIP?GPUS"),
    ("nodes", r"#[ -]+(?:(?!rank|and|on|in|to|which|what|is|the|same|when|if|but|with|because|since|while|as|so)[a-z]+ |@+ )?NODES(?!(?<!s) \d+\b(?! ?(?:@|gpu|card|x)))"
              r"|(?:nnodes|nodes) ?[=:] ?#"),
    ("gpus", r"(?<=@ )(?:out )?of #(?=[,.?]| (?:at|and|in|on|is)\b|$)(?<=\d)(?=.*\bnode)|world size≈#|world (?:of|is) #|\b(?:ws|n|gpus) ?[=:] ?#"
             r"|# of (?:them|those|these)\b|# ?x(?= ?@)|#[ -]ways?\b|#x?(?:SKIP(?:more |total |identical |such |of (?:the|these|those|our) )?)?GPUS(?! \d+\b(?! ?@))"),
    ("node", r"\bnode (?:number |index |no\.? |id |\x23)?#"),
]
_NAMES = [
    ("precision", {
        "bf16": r"bf(?:loat)?~16", "fp16": r"(?:fp|float|f)~16|half[ -]prec\w*|(?<=in )half", "fp8": r"(?:fp|float)~8",
        "fp32": r"(?:fp|float|f)~32|(?:full|single)[ -]prec\w*|32 bits?", "fp64": r"(?:fp|float)~64|double[ -]prec\w*|64 bits?",
        "int8": r"int~8|q8", "int4": r"int~4|nf4|q4", "fp4": r"fp~4", "16-bit": r"16 bits?", "8-bit": r"8 bits?",
        "4-bit": r"4 bits?"}),
    ("scheme", {
        "reduce-scatter + all-gather": r"reduce-scatter,? (?:\+|plus|followed by|(?:and )?then) (?:an |1 )?all-gather",
        "HSDP": r"hsdp|hybrid[ _-]shard\w*(?: fsdp| data[ -]parallel\w*)?|fsdp (?:with )?hybrid\w*",
        "ZeRO-1": r"zero-1|(?<!pipeline )stage 1|only (?:the )?optimizer states?(?=.*(?:shard|partition|split))"
                  r"|(?:shard|partition|split)\w* (?:only|just) (?:the )?optimizer(?: states?)?(?! (?:states? )?and)",
        "ZeRO-2": r"zero-2|(?<!pipeline )stage 2|shard_grad_op"
                  r"|(?:shard|partition|split)\w* (?:both |only )?(?:the )?(?:optimizer(?: states?)? and (?:the )?gradients"
                  r"|gradients and (?:the )?optimizer(?: states?)?)(?! and)",
        "ZeRO-3": r"zero-3|(?<!pipeline )stage 3|shard\w* everything|everything (?:is )?sharded",
        "FSDP": r"fsdp2?|full[y_ -]+shard\w*(?: data[ -]parallel\w*)?",
        "DDP": r"ddp|zero-0|(?:distributed ?)?data[ -]?parallel\w*(?! (?:degree|size))",
        "all-reduce": r"all-reduce", "reduce-scatter": r"reduce-scatter", "all-gather": r"all-gather",
        "broadcast": r"broadcast\w*"}),
]
# fmt: on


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
    for slot, names in _NAMES:
        for name, pattern in names.items():
            for match in claims.matches(rf"\b(?:{pattern})\b"):
                claims.add(slot, name, match.span())
    for slot, pattern in _FIGURES:
        if slot == "gpus_per_node":
            _claim_ranks(claims)
            _name_counted_gpus(claims)
        for match in claims.matches(pattern):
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


_RANK = r"(?:global |process )?(?:ranks?|gpus?|process(?:es)?|workers?)(?: number| no\.?| id| index)? ?[=\x23]? ?"
_INDEX = r"(?<![\d.])-?\d+(?:\.\d+)?\b(?! ?(?:@|gpus|cards|nodes|per\b|each\b|ranks\b))"
_JOINED = r"(?: ?[,/&-] ?| (?:and|to|vs\.?|versus|with|or|from|talks? to|talking to|sends? to) |, and | )"


def _claim_ranks(claims: _Claims) -> None:
    if re.search(r"\branks?\b|\bhop\b|(?:same|different) nodes?", claims.rest):
        pair = r"(?<![\w.])(?<!ranks )(?<!rank )(?<!from )(\d+) (?:and|to|&) (\d+)\b(?! ?(?:@|gpus|cards|nodes|per\b))"
        for match in claims.matches(pair) if not re.search(rf"\b{_RANK}{_INDEX}", claims.rest) else ():
            for group in (1, 2):
                claims.add("rank", float(match[group]), match.span(group))
    for match in claims.matches(rf"\b{_RANK}{_INDEX}(?:{_JOINED}{_INDEX})*"):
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
    return re.compile(re.sub("|".join(_SHORTHAND), lambda short: _SHORTHAND[short[0]], pattern))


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
