"""From a tool and the figures of a question to its calls: one for each case that it sets side by side."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from glossary_rag.calculator import asking
from glossary_rag.calculator.calls import Call
from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.follow_ups import inherited, scaled
from glossary_rag.calculator.mentions import Mention, Scan, number
from glossary_rag.calculator.patterns import NUMBER
from glossary_rag.calculator.placing import place
from glossary_rag.calculator.quantities import PRECISIONS, QUANTITIES, TRAINING_SCHEMES
from glossary_rag.calculator.units import show
from glossary_rag.errors import InputError

MOST_CASES = 4
LARGEST_CARD = 300e9  # bytes; a larger size is of something else, such as a dataset
COMPARES = re.compile(
    r"\bvs\b|versus|compar|differ|\bthan\b|\bboth\b|\beach of\b|(?:much|that|it|i|we) (?:\w+ )?saves?\b|\bextra\b"
    r"|\bmore\b|\bratio"
)
# A number with no noun of its own, or with one that belongs to the job.
UNCLAIMED = re.compile(
    rf"{NUMBER}(?=[?,!;)]|\.(?!\d)| *$| (?:and|or|to|vs|for|in|on|over|at|with|under|instead|then|each|per|now"
    r"|next|x)\b"
    r"|(?: [a-z]+){1,2} (?:[kmgt]i?b|\w*flops|tokens|param\w*|gpus|nodes|layers|heads)\b(?<!per gpus))"
)
LABEL = re.compile(
    r"\b(?:from|at|ranks?(?: \w+){0,2}|gpt|llama|qwen|version|gen|chapter|page|slide|week|day|lab|question|problem"
    r"|exercise|step|iteration|ticket|homework|job|run|row|rack|room|team of|table|figure|section|cuda|python|torch"
    r"|learning rate|lr|decay"
    r"|dropout|seed|loss|epoch|temperature)(?: of| is)?[ #=-]+$|\(n ?- ?$"
)
OF_THE_JOB = re.compile(
    r"@|\b(?:bandwidth|speed|link|model|size|memory|p|param\w*|gpus?|nodes?|stage|zero\w*|cards?|each)\b"
)
CHECKS_A_CLAIM = re.compile(
    r"\bwhy\b|\bhow come\b|\b(?:right|correct|true|yes|no|isn't it)\W*$|\bis (?:it|that) (?:right|\d)"
)


def build(scan: Scan, tool: str, previous: Sequence[Call], catalog: Catalog, find: str | None = None) -> list[Call]:
    """One call for each case that the question sets side by side."""
    start, end = asking.focus_of(scan)
    mentions = scaled(scan, previous) or place(scan, tool) + _bare_numbers(scan, tool, previous)
    values = _values(scan, mentions, start)
    _settle(values, scan, tool, catalog)
    keeps_its_ask = (
        previous
        and previous[0].tool == tool
        and not re.search(r"\b(?:how|what|which)\b(?! about| if)|\bfit", scan.text)
    )
    _keep_the_family(values, previous, catalog)
    find = find or (None if keeps_its_ask and "find" in previous[0].inputs else _find(scan, tool, values))
    unit = asking.asked_unit(scan.rest[start:end])
    stated = {name: value for name, value in (("find", find), ("unit", unit)) if value}
    cases = _rank_cases(values, scan) if "rank" in values else _cases(values)
    bases = [inherited(call, tool, values) for call in previous] or [{}]
    calls = [Call(tool, base | case | stated) for base in bases for case in cases]
    if (
        previous
        and previous[0].tool == tool
        and COMPARES.search(scan.text)
        and len(calls) == 1
        and not scaled(scan, previous)
    ):
        calls.insert(0, Call(tool, {**previous[0].inputs, **stated}))
    if tool == "memory" and "holding" not in calls[0].inputs and len(calls) == 1:
        # Nothing says whether the model is to be served or trained, so both are shown.
        ways = ("training state",) if "total_bytes" in calls[0].inputs else ("weights", "training state")
        calls = [Call(tool, {**calls[0].inputs, "holding": holding}) for holding in ways]
    if previous and calls == list(previous) and (ignored := re.search(NUMBER, scan.rest)):
        raise InputError(f"What does {ignored[0]} measure? Give it a unit, as in 70B, 25 GB/s or 64 GPUs.")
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
    if (
        tool in ("memory", "traffic")
        and "scheme" not in values
        and re.search(r"\bzero\b(?![ -](?:ind|based))", scan.rest)
    ):
        raise InputError("Which ZeRO stage do you mean: 1, 2 or 3?")
    if (
        tool == "model_size"
        and "p_bytes" in values
        and len(values.get("precision", ())) == 2
        and "parameters" not in values
    ):
        stated = values["precision"].pop(0)  # "84 GB in bf16 is how much in fp32?"
        values["parameters"] = [size / PRECISIONS[stated] for size in values["p_bytes"]]
    if (
        tool == "memory"
        and values.keys() & {"parameters", "model"}
        and "p_bytes" in values
        and not values.keys() & {"card_bytes", "gpu"}
        and not CHECKS_A_CLAIM.search(scan.text)
    ) and values["p_bytes"][0] <= LARGEST_CARD:
        raise InputError(f"What is the {show(values['p_bytes'][0], 'bytes')}? If it is each card's memory, say so.")
    if values.keys() & {"parameters", "model"}:
        for claimed in ("p_bytes", "total_bytes"):
            values.pop(claimed, None)
    if "model" in values and "parameters" in values and tool not in ("kv_cache", "decode", "tensor_parallel"):
        values["parameters"] = [catalog.models[name].parameters for name in values.pop("model")] + values["parameters"]
    if (
        tool == "cluster"
        and "nodes" in values
        and re.search(r"world size.*\b(?:right|correct|yes|no)\W*$|\bwhy\b", scan.text)
    ):
        values.pop("gpus", None)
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


def _keep_the_family(values: dict[str, list[Any]], previous: Sequence[Call], catalog: Catalog) -> None:
    """After Llama 3 70B, "the 8B one" is Llama 3 8B, whose shape the tool may need."""
    family = str(previous[0].inputs.get("model", "")).rpartition(" ")[0] if previous else ""
    for name, row in catalog.models.items() if family else ():
        if name.startswith(family) and values.get("parameters") == [row.parameters]:
            del values["parameters"]
            values["model"] = [name]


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
    if (
        tool == "traffic"
        and not scan.of("rate", "rank")
        and re.search(asking.WANTS_SPEED, scan.rest[start:end])
        and not scan.of("link")
    ):
        return "bandwidth"
    if is_timed and ("link" not in values or re.search(asking.NEEDED_SPEED, scan.rest[start:end])):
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


def _bare_numbers(scan: Scan, tool: str, previous: Sequence[Call]) -> list[Mention]:
    """Numbers that no pattern claimed. A follow-up's take the place of the last call's; others get a question."""
    bare = [match for match in UNCLAIMED.finditer(scan.rest) if not LABEL.search(scan.rest[: match.start()])]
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
    lacks_size = tool in ("traffic", "memory") and not scan.of("parameters", "model", "size") and not previous
    for match in bare:
        before, after = (
            re.split(r"[.?!](?: |$)", part) for part in (scan.rest[: match.start()], scan.rest[match.end() :])
        )
        near = " ".join([*before[-1].split()[-3:], *after[0].split()[:3]])
        if (
            match[0] not in ("0", "1")
            and (lacks_size or OF_THE_JOB.search(near))
            and not CHECKS_A_CLAIM.search(scan.text)
        ):
            raise InputError(f"What does {match[0]} measure? Give it a unit, as in 70B, 25 GB/s or 64 GPUs.")
    return []
