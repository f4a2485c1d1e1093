"""A question in plain words becomes tool calls, where the words leave no doubt."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from glossary_rag.calculator import asking
from glossary_rag.calculator.calls import input_names
from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.mentions import NUMBER, Mention, Scan, number
from glossary_rag.calculator.placing import REPEATED, place
from glossary_rag.calculator.quantities import QUANTITIES, TRAINING_SCHEMES
from glossary_rag.calculator.units import UNITS
from glossary_rag.errors import InputError

MOST_CASES = 4
LONGEST_FOLLOW_UP = 25  # words
EXAMPLE = re.compile(
    r"\b(?:(?:the|our|class|that|running|worked)(?: \w+)?(?:'s)? (?:example|default)|defaults|(?:class|course|session|lecture|usual|standard|reference)(?:'s)? model)\b"
)
CONTINUES = re.compile(
    r"^\W*(?:ok(?:ay)?|and|so|now|then|but|also|what about|how about|what if|same|make|try|redo|switch|change|actually"
    r"|sorry|oops|no|if|with|for|in|on|over|at|under|using)\b|\b(?:that|it|those|them|they|instead|again|same (?!node))\b"
)
# "What is ZeRO-3?" and "How fast is NVLink?" are for the documents, whatever came before.
ASKS_OF_A_THING = re.compile(
    r"(?:ok\w*\W+|so |and )?(?:what(?: is|'?s| are)|explain|tell me about|how (?:fast is|does|much memory (?:has|does|is on)))"
    r"(?: (?:an?|the|node|@+s?|p|exactly|again|have|work))+\W*"
)
NEW_TOPIC = re.compile(
    r"(?:new|different|another|separate|unrelated) (?:question|topic)|\bunrelated\b|\bforget (?:that|it)"
)
COMPARES = re.compile(
    r"\bvs\b|versus|compar|differ|\bthan\b|\bboth\b|\beach of\b|(?:much|that|it|i|we) (?:\w+ )?saves?\b|\bextra\b|\bmore\b|\bratio"
)
SCALED = {
    "gpu|card|node|world|cluster": ("gpus", "nodes"),
    "model|param|big|large|size": ("parameters", "p_bytes"),
    "bandwidth|speed|link|fast": ("bandwidth", "write_bandwidth"),
    "context|token|length|long": ("tokens", "training_tokens"),
    "batch": ("batch",),
}
SCALING = re.compile(
    rf"\b(doubl\w+|twice|tripl\w+|quadrupl\w+|hal[fv]\w*) (?:the |as )(?:many |much |number of )?({'|'.join(SCALED)})"
)
# A new value for one of these replaces what the last call had for all of them.
RIVALS = [
    {"model", "parameters", "p_bytes", "total_bytes", "checkpoint_bytes"},
    {"precision", "bytes_per_weight"},
    {"link", "bandwidth"},
    {"scheme", "multiple"},
    {"gpus", "nodes"},
    {"rank", "other_rank", "node", "local_rank"},
    {"gpu", "card_bytes", "peak_flops", "hbm_bandwidth"},
    {"mtbf", "gpu_mtbf", "node_mtbf"},
    {"write_seconds", "write_bandwidth"},
]


@dataclass(frozen=True)
class Call:
    tool: str
    inputs: Mapping[str, Any]


def read(scan: Scan, previous: Sequence[Call], catalog: Catalog) -> list[Call]:
    """The calls that answer the question, or none. Raises InputError for a figure that it can't place."""
    start, end = asking.focus_of(scan)
    focus, slots = scan.text[start:end], slots_of(scan)
    if is_for_documents(scan):
        return []
    if conversion := _conversion(scan, previous):
        return conversion
    tool = asking.asked_tool(focus, slots) or asking.asked_tool(scan.text, slots)
    if continues(scan, previous, stands_alone=tool is not None):
        known = slots | {slot for call in previous for slot in _slots_of_call(call)}
        changed = asking.asked_tool(focus, known - {"rank", "multiple", "collective"} | slots)
        if changed or scan.mentions or re.search(NUMBER, scan.rest) or _new_ask(scan, previous):
            return build(scan, _tool_of_follow_up(scan, changed, previous[0]), previous, catalog)
    if tool is None:
        return []
    tools = [tool]
    if tool == "traffic" and "scheme" in slots and re.search(r"memory.* and | and .*memory", focus):
        tools.append("memory")
    return [call for tool in tools for call in build(scan, tool, (), catalog)]


def is_for_documents(scan: Scan) -> bool:
    start, end = asking.focus_of(scan)
    focus = scan.text[start:end]
    if scan.of("rank") or re.search(r"\bi mean", focus):
        return bool(re.search(r"\b(?:command|variable|flag)\b", focus))
    is_about_numbering = scan.of("gpus", "nodes") and re.search(r"ranks|world size", focus)
    has_claim = scan.of("parameters") and scan.of("size", "time") and not re.search(r"instead|rather", focus)
    explains = asking.EXPLAINING.search(focus) and not is_about_numbering and not has_claim
    return bool(asking.FOREIGN.search(focus) or explains)


def continues(scan: Scan, previous: Sequence[Call], *, stands_alone: bool) -> bool:
    """Whether the question changes the last call, as opposed to opening a new topic."""
    if not previous or len(scan.text.split()) > LONGEST_FOLLOW_UP or NEW_TOPIC.search(scan.text):
        return False
    if ASKS_OF_A_THING.fullmatch(scan.rest) and not scan.of("parameters", "multiple", "rank", "size", "rate"):
        return False
    if not stands_alone:
        return bool(CONTINUES.search(scan.text)) or len(re.findall(r"[a-z]{3,}", scan.rest)) <= 6
    has_own_subject = scan.of("parameters", "model", "rank") or EXAMPLE.search(scan.text)
    opens_as_sequel = re.match(r"\W*(?:ok\w*\W+)?(?:and|what about|how about|what if|same|make)\b", scan.text)
    return bool(opens_as_sequel or not has_own_subject or len(re.findall(r"[a-z]{3,}", scan.rest)) <= 1)


def slots_of(scan: Scan) -> set[str]:
    """What the question states, with the combinations that the cues ask about."""
    slots = {mention.slot for mention in scan.mentions if (mention.slot, mention.value) != ("multiple", 1)}
    schemes = {mention.value for mention in scan.of("scheme")}
    derived = {
        "example": EXAMPLE.search(scan.text),
        "collective": schemes - set(TRAINING_SCHEMES),
        "scheme_in_p": schemes and re.search(r"how (?:much|many|long)|\bp\b|\bgb\b", scan.text),
        "multiple": (re.search(r"\bp\b", scan.text) and re.search(asking.TIME, scan.text)) or re.search(rf"(?:{REPEATED}) (?:that|p\b)", scan.text),
        "size_alone": not scan.of("scheme", "micro_batches") and not re.search(REPEATED, scan.text),
        "time_pair": len(scan.of("time")) > 1,
        "rate_pair": len(scan.of("rate")) > 1 or (scan.of("rate") and scan.of("link")),
        "gpu_and_link": scan.of("gpu") and scan.of("rate", "link") and "dgx" not in scan.text,
        "moved_size": scan.of("size") and scan.of("rate", "link", "scheme", "time"),
        "held_size": scan.of("size") and re.search(r"\bfit", scan.text) and len(scan.of("size", "gpus")) > 1,
    }
    return slots | {name for name, holds in derived.items() if holds}


def build(scan: Scan, tool: str, previous: Sequence[Call], catalog: Catalog, find: str | None = None) -> list[Call]:
    """One call for each case that the question sets side by side."""
    start, end = asking.focus_of(scan)
    mentions = place(scan, tool) + _bare_numbers(scan, tool, previous) + _scaled(scan, previous)
    values = _values(scan, mentions, start)
    _settle(values, scan, tool, catalog)
    keeps_its_ask = (
        previous
        and previous[0].tool == tool
        and not re.search(r"\b(?:how|what|which)\b(?! about| if)|\bfit", scan.text)
    )
    find = find or (None if keeps_its_ask and "find" in previous[0].inputs else _find(scan, tool, values))
    unit = asking.asked_unit(scan.rest[start:end])
    stated = {name: value for name, value in (("find", find), ("unit", unit)) if value}
    cases = _rank_cases(values, scan) if "rank" in values else _cases(values)
    bases = [_inherited(call, tool, values) for call in previous] or [{}]
    calls = [Call(tool, base | case | stated) for base in bases for case in cases]
    if previous and previous[0].tool == tool and COMPARES.search(scan.text) and len(calls) == 1:
        calls.insert(0, Call(tool, {**previous[0].inputs, **stated}))
    if tool == "memory" and "holding" not in calls[0].inputs and len(calls) == 1:
        # Nothing says whether the model is to be served or trained, so both are shown.
        ways = ("training state",) if "total_bytes" in calls[0].inputs else ("weights", "training state")
        calls = [Call(tool, {**calls[0].inputs, "holding": holding}) for holding in ways]
    distinct = [call for at, call in enumerate(calls) if call not in calls[:at]]
    if len(distinct) > MOST_CASES:
        raise InputError(f"That is {len(distinct)} cases, and an answer holds {MOST_CASES}. Which come first?")
    return distinct


def _values(scan: Scan, mentions: Sequence[Mention], focus: int) -> dict[str, list[Any]]:
    """Each input's values. Those in the question itself outrank those in its context, unless it compares."""
    values: dict[str, list[Any]] = {}
    for slot in dict.fromkeys(mention.slot for mention in mentions):
        found = [mention for mention in mentions if mention.slot == slot]
        refused = (
            r"(?:\bnot|instead of|rather than|n't|no longer|forget)(?: an?| the| in| on| over| use| using| have)* $"
        )
        if slot in ("gpus", "nodes"):  # in "what does one GPU hold?", that is no count
            found = [mention for mention in found if mention.value != 1] or found
        if not COMPARES.search(scan.text[focus:]) and slot != "rank":
            found = [mention for mention in found if not re.search(refused, scan.before(mention))] or found
            found = [mention for mention in found if mention.start >= focus] or found
        values[slot] = [mention.value for mention in found]
        values[slot] = values[slot] if slot == "rank" else list(dict.fromkeys(values[slot]))
    return values


def _settle(values: dict[str, list[Any]], scan: Scan, tool: str, catalog: Catalog) -> None:
    """Drop what only repeats, or claims, something that other inputs already fix."""
    if tool in ("memory", "traffic") and "scheme" not in values and re.search(r"\bzero\b(?![ -](?:ind|based))", scan.rest):
        raise InputError("Which ZeRO stage do you mean: 1, 2 or 3?")
    if values.keys() & {"parameters", "model"}:
        for claimed in ("p_bytes", "total_bytes"):
            values.pop(claimed, None)
    if "model" in values and "parameters" in values and tool not in ("kv_cache", "decode", "tensor_parallel"):
        values["parameters"] = [catalog.models[name].parameters for name in values.pop("model")] + values["parameters"]
    if "scheme" in values:
        values.pop("multiple", None)
        training = [scheme for scheme in values["scheme"] if scheme in TRAINING_SCHEMES]
        compares = COMPARES.search(scan.text)
        if tool == "memory" or (training and not compares):  # "DDP's all-reduce" is one case
            values["scheme"] = training
        if "HSDP" in training and not compares:
            values["scheme"] = ["HSDP"]
            values.pop("link", None)
        if not values["scheme"]:
            del values["scheme"]
    if len(values.get("multiple", ())) > 1 and re.search(r"\b1 (?:\w+ )?copy", scan.text):
        values["multiple"].remove(1)
    if tool == "traffic":
        _settle_links(values, scan, catalog)
    if "rank" in values and values.get("nodes") == [1]:  # "are they on one node?"
        del values["nodes"]
    for count in ("gpus", "nodes"):
        is_aside = tool in ("traffic", "ranks") or {"gpus", "nodes"} <= values.keys()
        if (
            values.get(count) == [1]
            and is_aside
            and not re.search(r"(?:on|only|just|with|size(?: of| is)?) 1\b", scan.text)
        ):
            del values[count]
    if tool == "stragglers" and "nodes" in values and not re.search(r"gpu|rank|card", scan.text):
        values["gpus"] = values.pop("nodes")  # the servers themselves are what may be slow
    if (
        tool == "memory"
        and values.get("holding") == ["training state"]
        and values.get("bytes_per_parameter", [16])[0] <= 4
    ):
        values["bytes_per_weight"] = values.pop("bytes_per_parameter")
    if tool == "memory" and len(values.get("precision", ())) > 1 and re.search(r"master|moments", scan.text):
        del values["precision"]  # it only spells out mixed precision


def _settle_links(values: dict[str, list[Any]], scan: Scan, catalog: Catalog) -> None:
    links, rates = values.get("link", []), values.get("bandwidth", [])
    if len(links) > 1 and not rates:  # "NDR InfiniBand, between nodes" names one link twice
        rated = {catalog.links[link].inside for link in links if catalog.links[link].gb_s}
        if not COMPARES.search(scan.text):
            values["link"] = [
                link for link in links if catalog.links[link].gb_s or catalog.links[link].inside not in rated
            ]
    if rates and "method" in values and values["method"] != ["ring"] and len(rates) == 2:
        values["between_bandwidth"], values["inside_bandwidth"] = ([rate] for rate in sorted(values.pop("bandwidth")))
        values.pop("link", None)
    elif rates and links and (len(links) > 1 or len(rates) > 1 or COMPARES.search(scan.text)):
        # A link with no speed beside it is a case of its own.
        speeds = {True: catalog.defaults.inside_gb_s, False: catalog.defaults.between_gb_s}
        for link in scan.of("link"):
            if all(abs(rate.start - link.end) > 12 and abs(link.start - rate.end) > 5 for rate in scan.of("rate")):
                row = catalog.links[link.value]
                rates.append((row.gb_s or speeds[row.inside]) * 1e9)
        del values["link"]
    if len(values.get("method", ())) > 1:
        values["method"] = [method for method in values["method"] if method != "ring"][:1]
    if values.get("method") == ["ring"] and not values.keys() & {"gpus", "nodes"}:
        del values["method"]


def _find(scan: Scan, tool: str, values: dict[str, list[Any]]) -> str | None:
    start, end = asking.focus_of(scan)
    is_timed = tool == "traffic" and "target_seconds" in values and "bandwidth" not in values
    if is_timed and re.search(asking.NEEDED_SPEED, scan.rest[start:end]):
        return "bandwidth"
    return asking.asked_result(tool, scan.text[start:end]) or asking.asked_result(tool, scan.text)


def _cases(values: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Every combination; or, where that is too many, the first of each with the first, and so on."""
    combinations = list(itertools.islice(itertools.product(*values.values()), 100))
    lengths = {len(options) for options in values.values()} - {1}
    if len(combinations) > MOST_CASES and len(lengths) == 1:
        combinations = [tuple(options[at % len(options)] for options in values.values()) for at in range(max(lengths))]
    return [dict(zip(values, combination, strict=True)) for combination in combinations]


def _rank_cases(values: dict[str, list[Any]], scan: Scan) -> list[dict[str, Any]]:
    ranks = values.pop("rank")
    ranks = ranks if len(set(ranks)) > 2 else list(dict.fromkeys(ranks))
    for claimed in ("node", "local_rank"):
        values.pop(claimed, None)
    if len(ranks) % 2:
        return [case | {"rank": rank} for case in _cases(values) for rank in dict.fromkeys(ranks)]
    pairs = list(zip(ranks[::2], ranks[1::2], strict=True))
    return [case | {"rank": rank, "other_rank": other} for case in _cases(values) for rank, other in pairs]


def _inherited(call: Call, tool: str, values: Mapping[str, Any]) -> dict[str, Any]:
    replaced = set().union(*(rivals for rivals in RIVALS if rivals & values.keys()))
    if "gpus_per_node" in values and {"gpus", "nodes"} <= call.inputs.keys():
        replaced.add("nodes")
    if tool != call.tool:
        replaced |= {"find", "unit"}
    inputs = {name: value for name, value in call.inputs.items() if name in input_names(tool) and name not in replaced}
    if tool == "memory" and inputs.get("scheme", "DDP") not in TRAINING_SCHEMES:
        del inputs["scheme"]
    if tool == "memory" and call.tool == "model_size":
        inputs["holding"] = "weights"
    return inputs


def _bare_numbers(scan: Scan, tool: str, previous: Sequence[Call]) -> list[Mention]:
    """Numbers with no unit or noun. A follow-up's take the place of the last call's; others get a question."""
    counting = r"(?:from|at|ranks?(?: \w+){0,2}|gpt|llama|qwen|version|gen|chapter|page|slide|week|day|lab|question|problem|exercise|step)[ -]$"
    bare = [
        match
        for match in re.finditer(
            rf"{NUMBER}(?=[?,!]|\.(?!\d)| *$| (?:and|or|to|vs|for|in|on|over|at|with|instead|then)\b)", scan.rest
        )
        if not re.search(counting, scan.rest[: match.start()])
    ]
    if not bare:
        return []
    if previous and tool == previous[0].tool:
        counts = [name for name in previous[0].inputs if QUANTITIES[name].kind == "count"]
        slot = "rank" if "rank" in counts else next((name for name in counts if name != "gpus_per_node"), None)
        if slot and (slot == "rank" or len(counts) <= 2):
            return [Mention(slot, number(match[0]), *match.span()) for match in bare]
    if (
        tool == "ranks"
        and len(scan.of("rank")) == 1
        and re.search(r"(?:and|to|with|as) $", scan.rest[: bare[0].start()])
    ):
        return [Mention("rank", number(bare[0][0]), *bare[0].span())]
    needed = {"traffic": ("parameters", "model", "size"), "memory": ("parameters", "model", "size")}.get(tool)
    speaks_of_input = r"(?:bandwidth|speed|link|model|size|memory|\bp for|params?|parameters)(?: \w+)?[ =:]+$"
    for match in bare:
        is_doubtful = re.search(speaks_of_input, scan.rest[: match.start()]) or (needed and not scan.of(*needed))
        if match[0] != "1" and (is_doubtful or (previous and not scan.mentions)):
            raise InputError(f"What does {match[0]} measure? Give it a unit, as in 70B, 25 GB/s or 64 GPUs.")
    return []


def _conversion(scan: Scan, previous: Sequence[Call]) -> list[Call]:
    figures = scan.of("size", "rate")
    bare = re.search(NUMBER, scan.rest)
    if previous and previous[0].tool == "convert" and bare and not scan.mentions:
        return [Call("convert", {**previous[0].inputs, "value": number(bare[0])})]
    if not figures or scan.of("parameters", "model", "scheme", "multiple", "time", "rank"):
        return []
    units = [asking.asked_unit(scan.rest), *(call.inputs.get("unit") for call in previous if call.tool == "convert")]
    units += [figure.unit for figure in figures if figure.unit != figures[0].unit]  # "is 80 GB 80 GiB?"
    unit = next(filter(None, units), "")
    if figures[0].slot == "rate" and unit in UNITS["bytes"]:
        unit = f"{unit}/s"
    sizes = UNITS["bytes" if figures[0].slot == "size" else "rate"]
    stated = {(each.value, each.unit): None for each in figures if each.slot == figures[0].slot and each.unit != unit}
    is_total = scan.of("gpus", "nodes") and re.search(r"total|together|combined|\ball\b", scan.text)
    if unit not in sizes or is_total:
        return []
    return [
        Call("convert", {"value": value / sizes[source], "from_unit": source, "unit": unit})
        for value, source in list(stated)[:MOST_CASES]
    ]


def _slots_of_call(call: Call) -> set[str]:
    kinds = {"bytes": "size", "rate": "rate", "time": "time"}
    generic = {kinds.get(QUANTITIES[name].kind, name) for name in call.inputs}
    sized = {"example"} if "parameters" in input_names(call.tool) else set()
    return {*call.inputs, *generic, *sized}


def _scaled(scan: Scan, previous: Sequence[Call]) -> list[Mention]:
    """ "Double the GPUs", "half as many nodes"."""
    match = SCALING.search(scan.text)
    if not match or not previous:
        return []
    factor = {"dou": 2, "twi": 2, "tri": 3, "qua": 4, "hal": 0.5}[match[1][:3]]
    word = match[2]
    for slot in next(slots for words, slots in SCALED.items() if re.match(words, word)):
        if slot in previous[0].inputs:
            return [Mention(slot, previous[0].inputs[slot] * factor, *match.span())]
    raise InputError(f"The last question gave no figure to scale for '{word}'. Which value do you want?")


def _new_ask(scan: Scan, previous: Sequence[Call]) -> bool:
    """Whether words alone change the last call, as "in GiB?" and "and between nodes?" do."""
    tool = previous[0].tool
    asks_for_hop = tool == "ranks" and re.search(r"link|wire|node|local|slower|fast|bandwidth", scan.text)
    return bool(asking.asked_unit(scan.rest) or place(scan, tool) or asks_for_hop or _scaled(scan, previous))


def _tool_of_follow_up(scan: Scan, asked: str | None, last: Call) -> str:
    only_a_size = asked == "model_size" and not re.search(r"\bp\b|\bcopy\b|how.*(?:weights|param)", scan.rest)
    takes_size = "parameters" in input_names(last.tool)
    if asked and not (only_a_size and takes_size) and not (asked == "traffic" and last.tool == "checkpoint"):
        return asked
    if last.tool == "model_size" and scan.of("scheme", "multiple", "link", "rate"):
        return "traffic"
    return last.tool
