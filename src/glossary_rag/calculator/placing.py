"""Giving each figure in a question its place among a tool's inputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from glossary_rag.calculator.asking import NEEDED_SPEED
from glossary_rag.calculator.calls import input_names
from glossary_rag.calculator.mentions import Mention, Scan

INSIDE = (
    r"inside|within|intra|in-node|same node|in the node|nvlink|fast (?:link|wir\w+)"
    r"|(?:never|not|n't|without) (?:leav\w+|left) (?:the|a|its) node|stay\w* (?:on|in) (?:the|a|its) node"
)
BETWEEN = (
    r"(?:between|across) (?:the |2 |different )?nodes|inter-? ?node|cross[ -]node|off[ -]node"
    r"|(?<!never )(?<!not )(?<!n't )(?<!without )(?:leav\w+|left) the node"
    r"|outside|slow (?:link|wir\w+|1)|(?:to|on) (?:another|a different) node"
)
REPEATED = (
    r"\b(?:double|triple) (?:the )?p\b|\b(?:twice|thrice)\b(?! as| the (?!param|weight))"
    r"|\b(\d+) times\b(?! (?:as|fast|slow|more))"
)
CARD = r"gpus?|cards?|vram|hbm|[a-z]{1,2}\d{3,4}x?s?\b"


@dataclass(frozen=True)
class Role:
    """In these tools, a figure of this slot is the input `name` if `before` leads up to it or `after` follows it.

    With neither, it always is.
    """

    slot: str
    tools: str
    name: str
    before: str = ""
    after: str = ""

    def fits(self, before: str, after: str) -> bool:
        leads, follows = self.before and re.search(self.before, before), self.after and re.match(self.after, after)
        return bool(leads or follows or not (self.before or self.after))


# The first that fits wins.
ROLES = [
    Role("size", "kv_cache decode", "kv_token_bytes", after=r"(?: \w+){0,3}? ?(?:per |a |/)token"),
    Role("size", "decode", "kv_sequence_bytes", r"cache(?: \w+){0,3} $", r" (?:of )?(?:kv|cache)"),
    Role(
        "size",
        "kv_cache",
        "free_bytes",
        r"(?:free|spare|left|leaves)(?: \w+){0,2} $",
        r"(?: \w+){0,2}? (?:free|spare|left|available|for|budget)",
    ),
    Role(
        "size",
        "memory cluster kv_cache",
        "card_bytes",
        before=rf"(?:{CARD})(?:(?: \w+){{0,2}}? (?:with|of|ha[sd]|have|having|holds?|held|are|is|was|were|would be)"
        r"(?: only| just)?|[ :(-]*) ?$"
        r"|fits? (?:in|on|into|inside)(?: an?| 1| my| our| the)? $|(?:i|we) (?:only )?have(?: an?| only)? $|\d ?x ?$",
        after=rf"[ -](?:of )?(?:(?:[a-z]+ )?(?:{CARD})|each|apiece|1s|ones)(?! (?:memory )?(?:is|right))"
        r"| (?:of memory |of vram )?per (?:card|gpu)(?!.*(?:right|correct))",
    ),
    Role("size", "checkpoint", "checkpoint_bytes"),
    Role("size", "memory", "total_bytes", r"states?\b[^.]*$|needs? $", r" (?:of )?(?:\w+ )?states?\b"),
    Role("size", "cluster kv_cache", "card_bytes"),
    Role("size", "model_size traffic memory decode", "p_bytes"),
    Role("rate", "decode", "hbm_bandwidth"),
    Role("rate", "checkpoint", "write_bandwidth"),
    Role(
        "rate",
        "ranks penalty",
        "inside_bandwidth",
        rf"(?:{INSIDE})(?: (?!and|vs)[a-z]+){{0,4}}[ :(]+$",
        rf" (?:\w+ )?(?:{INSIDE})",
    ),
    Role("rate", "ranks penalty", "between_bandwidth"),
    Role("rate", "traffic tensor_parallel", "bandwidth"),
    Role("time", "traffic", "compute_seconds", r"comput\w*(?: \w+){0,3} $", r" (?:of |for )?comput"),
    Role(
        "time",
        "traffic training_time",
        "target_seconds",
        before=r"(?:\bin|within|under|below|than|most|takes?|took|budget|target|deadline|to|be)"
        r"(?: of| is| just| only| about| exactly)? $",
        after=r" (?:or less|budget|deadline|max)",
    ),
    Role("time", "traffic", "target_seconds", after=r".*(?:must|need|have to|should)|(?: \w+){0,3} for\b"),
    Role(
        "time",
        "failures checkpoint",
        "mtbf",
        before=r"(?:mtbf|mttf|between failures)"
        r"(?: (?!run|job|and|over|during)(?:[a-z-]+|\d+(?= gpu| node| card))){0,6}[ :=]+$"
        r"|(?:fail\w*|crash\w*|dies?|breaks?|interrupt\w*|los[et]s? an? \w+)(?: (?!check|sav)\w+){0,4}"
        r" (?:every|per|once|after)(?: about| roughly)? $|lasts?(?: about)? $",
        after=r"(?: (?!and)[\w-]+){0,2}? (?:mtbf|mttf|between (?:fail|crash|interr)|mean time)",
    ),
    Role("time", "checkpoint", "interval", r"(?:every|each|interval(?: of| is)?) $", r" (?:interval|apart)"),
    Role(
        "time",
        "checkpoint",
        "write_seconds",
        before=r"(?:tak\w+|took|writ\w+|sav\w+|costs?|stalls?|paus\w+|blocks?|freez\w+|time|delta|checkpoint|ckpt"
        r"|within|under)(?: [a-z]+){0,4}[ :=]+$",
        after=r" (?:to (?:write|save|checkpoint)|(?:per )?(?:checkpoint|ckpt|save|write))",
    ),
    Role("time", "failures checkpoint", "duration"),
    Role("share", "stragglers", "slow_chance"),
    Role("share", "training_time", "mfu"),
    Role(
        "share",
        "traffic",
        "efficiency",
        r"(?:efficiency|achiev\w+|reach\w*|get\w*)(?: \w+){0,2} $",
        r" (?:efficien|utiliz|of (?:the |its )?(?:rated|peak|line|link|that))",
    ),
    Role(
        "flops",
        "training_time",
        "achieved_flops",
        r"(?:achiev|sustain|deliver|get|reach|measur)\w*(?: \w+){0,2} $",
        r"(?: \w+){0,2} (?:achieved|sustained|effective)",
    ),
    Role("flops", "training_time", "peak_flops"),
    Role(
        "precision",
        "traffic memory",
        "gradient_precision",
        r"\bgrad\w*(?: (?!and|but|with|weights|model)[a-z-]+){0,4}[ :=]+$",
        r" (?:for (?:the )?)?grad",
    ),
    Role("precision", "kv_cache", "precision", r"weights(?: are| in)* $|model (?:is )?in $", r" weights"),
    Role("precision", "kv_cache", "kv_precision"),
    Role("precision", "decode", "kv_precision", r"cache(?: is| in)* $", r" (?:kv|cache)"),
    Role("bytes_per_parameter", "checkpoint", "checkpoint_each"),
    Role("bytes_per_parameter", "model_size traffic decode", "bytes_per_weight"),
]
# Inputs that words alone can set.
FLAGS = {
    ("sync_every_micro_batch", True): (
        r"(?:without|not using|no|forg[eo]t\w*|n't use) (?:the )?no_sync"
        r"|(?:sync|all-reduc)\w* (?:\w+ ){0,2}(?:every|each) microbatch"
    ),
    ("keep_gathered", True): r"ke(?:ep|pt)\w* (?:\w+ ){0,2}gathered|after_forward ?= ?false|(?:no|without) reshard",
    ("recompute", True): r"(?<!no )(?<!without )(?<!no activation )(?<!without activation )recomput",
    ("method", "parallel rings"): r"parallel rings|all (?:\w+ ){0,2}nics",
    ("method", "hierarchical"): r"hierarchical",
    ("method", "ring"): (
        r"^(?!.*(?:ignor|without|skip|asympt|forget|drop|no need)).*(?:\bexact|\(n ?- ?1\)|ring (?:factor|correction))"
    ),
    ("saving", "weights"): r"weights[ -]only|(?:only|just) (?:the )?(?:\w+ )?weights|(?:no|without(?: the)?) optimizer",
    ("saving", "optimizer state"): r"(?:only|just) (?:the )?(?:optimizer|(?:fp32 )?master)",
}


def place(scan: Scan, tool: str) -> list[Mention]:
    """The mentions that the tool takes, under its names for them. The rest can't change its result."""
    names = input_names(tool)
    placed = [_with_role(scan, mention, tool) for mention in scan.mentions]
    placed += _implied(scan, tool)
    return sorted((mention for mention in placed if mention.slot in names), key=lambda mention: mention.start)


def _with_role(scan: Scan, mention: Mention, tool: str) -> Mention:
    before, after = scan.before(mention), scan.after(mention)
    for role in ROLES:
        if role.slot == mention.slot and tool in role.tools.split() and role.fits(before, after):
            return _refined(replace(mention, slot=role.name), before, after, scan)
    if (tool, mention.slot) == ("traffic", "time") and mention.value < 180 and re.search(NEEDED_SPEED, scan.rest):
        return replace(mention, slot="target_seconds")
    return mention


def _refined(mention: Mention, before: str, after: str, scan: Scan) -> Mention:
    if mention.slot == "slow_chance":
        is_good = re.search(
            r"on time|\bfast\b|\bfine\b|normal|healthy|within|under|\bok\b|meets?", before[-35:] + after[:25]
        )
        is_bad = re.search(r"slow|\blate\b|straggl|\blag", before[-25:] + after[:25])
        return replace(mention, value=1 - mention.value) if is_good and (mention.value > 0.5 or not is_bad) else mention
    if mention.slot == "peak_flops" and not re.search(r"mfu|peak|%|utiliz", scan.text):
        return replace(mention, slot="achieved_flops")
    if mention.slot == "mtbf":
        near = f"{before} {after[:24]}"
        unit = re.findall(
            r"(?:each|per|single|every|an?|1|individual)[ -](gpu|card|node)\b|(?<!\d )\b(gpu|node) mtbf", near
        )
        unit = unit or re.findall(r"(?:(gpu|card)|(node))s?\b[^.]*\b(?:each|apiece)\b", near)
        if unit and scan.of("gpus", "nodes") and not re.search(r"cluster(?:'s)? mtbf(?: of| is)? $", before):
            return replace(mention, slot="node_mtbf" if "node" in unit[-1] else "gpu_mtbf")
    return mention


def _implied(scan: Scan, tool: str) -> Iterator[Mention]:
    for (slot, value), words in FLAGS.items():
        if match := re.search(words, scan.text):
            yield Mention(slot, value, *match.span())
    if tool == "traffic" and not scan.of("rank"):
        for link, words in (("NVLink", INSIDE), ("InfiniBand", BETWEEN)):
            match = re.search(words, scan.rest)
            if (
                match
                and not scan.of("rate")
                and not any(found.value != "NVLink" for found in scan.of("link") if link != "NVLink")
            ):
                yield Mention("link", link, *match.span())
    if tool == "traffic" and not scan.of("scheme"):
        # P alone is a case of its own in "P, 2P and 3P".
        if scan.of("multiple") and (match := re.search(r"\bp(?=(?:,| and| vs\.?| or) @)", scan.rest)):
            yield Mention("multiple", 1.0, *match.span())
        if not scan.of("multiple") and (match := re.search(REPEATED, scan.text)):
            yield Mention("multiple", float(match[1] or (3 if re.search("tri|thr", match[0]) else 2)), *match.span())
        if not scan.of("multiple") and (
            match := re.search(r"grad\w* (?:sync|averag)|(?:sync|averag)\w* (?:the )?grad", scan.text)
        ):
            yield Mention("scheme", "all-reduce", *match.span())
    if tool == "stragglers" and not scan.of("share") and (match := re.search(r"\bp(9\d)\b", scan.text)):
        yield Mention("slow_chance", 1 - int(match[1]) / 100, *match.span())
    if tool == "stragglers" and (match := re.search(r"(?<![\w.])-?0\.\d+", scan.rest)):
        yield _refined(
            Mention("slow_chance", float(match[0]), *match.span()),
            scan.text[: match.start()],
            scan.text[match.end() :],
            scan,
        )
    if tool == "training_time" and any(found.value == 8 for found in scan.of("flops_per_token")):
        yield Mention("recompute", True, 0, 0)
    if tool == "memory":
        yield from (Mention("holding", holding, 0, 0) for holding in _holdings(scan))


def _holdings(scan: Scan) -> list[str]:
    text = scan.text
    whole = re.search(r"(?:training|model|full|total) states?|(?:weights|param\w*)\W+(?:\w+ )?grad", text)
    if (
        not whole
        and re.search(r"optimizer states?|adam states?", scan.rest)
        and not re.search(r"weights|includ|with ", text)
    ):
        return ["optimizer state"]
    if not whole and re.search(r"(?:just|only) (?:the )?gradients|gradients (?:alone|only|take)", text):
        return ["gradients"]
    if re.search(r"(?:just|only) (?:for )?(?:the )?(?:\w+ )?weights|weights (?:alone|only)", text):
        return ["weights"]
    if whole or re.search(r"\btrain(?!ed)|adam|optimizer|fine-?tun|\bstates?\b", text) or scan.of("scheme"):
        return ["training state"]
    if re.search(r"weights|\bp\b|\bload|inference|\bserv|quantiz|\brun\b|\bcopy\b|parameters take|\bstore", text):
        return ["weights"]
    return ["weights"] if scan.of("precision") else []
