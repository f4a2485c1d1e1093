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
from glossary_rag.calculator.quantities import QUANTITIES
from glossary_rag.calculator.settling import CHECKS_A_CLAIM, COMPARES, Values, settle
from glossary_rag.errors import InputError

MOST_CASES = 4
# A number with no noun of its own, or with one that belongs to the job.
UNCLAIMED = re.compile(
    rf"{NUMBER}(?=[?,!;)]|\.(?!\d)| *$| (?:and|or|to|vs|for|in|on|over|at|with|under|instead|then|each|per|now"
    r"|next|x)\b"
    r"|(?: [a-z]+){1,2} (?:[kmgt]i?b|\w*flops|tokens|param\w*|gpus|nodes|layers|heads)\b(?<!per gpus))"
)
LABEL = re.compile(
    r"\b(?:from|at|ranks?(?: \w+){0,2}|gpt|llama|qwen|version|gen|chapter|page|slide|week|day|lab|question|problem"
    r"|exercise|step|iteration|ticket|homework|job|run|row|rack|room|team of|table|figure|section|cuda|python|torch"
    r"|learning rate|lr|decay|dropout|seed|loss|epoch|temperature)(?: of| is)?[ #=-]+$|\(n ?- ?$"
)
ASKS_ANEW = re.compile(r"\b(?:how|what|which)\b(?! about| if)|\bfit")
OF_THE_JOB = re.compile(
    r"@|\b(?:bandwidth|speed|link|model|size|memory|p|param\w*|gpus?|nodes?|stage|zero\w*|cards?|each)\b"
)


def build(scan: Scan, tool: str, previous: Sequence[Call], catalog: Catalog) -> list[Call]:
    """One call for each case that the question sets side by side."""
    start, end = asking.focus_of(scan)
    rescaled = scaled(scan, previous)
    values = _values(scan, rescaled or place(scan, tool) + _bare_numbers(scan, tool, previous), start)
    settle(values, scan, tool, previous, catalog)
    last = previous[0].inputs if previous and previous[0].tool == tool else None
    keeps_its_ask = last and "find" in last and not ASKS_ANEW.search(scan.text)
    wishes = {
        "find": None if keeps_its_ask else _find(scan, tool, values),
        "unit": asking.asked_unit(scan.rest[start:end]),
    }
    stated = {name: value for name, value in wishes.items() if value}
    cases = _rank_cases(values) if "rank" in values else _cases(values)
    bases = [inherited(call, tool, values) for call in previous] or [{}]
    calls = [Call(tool, base | case | stated) for base in bases for case in cases]
    if last is not None and len(calls) == 1 and not rescaled and COMPARES.search(scan.text):
        calls.insert(0, Call(tool, {**last, **stated}))  # "how does that compare with FSDP?"
    if tool == "memory" and "holding" not in calls[0].inputs and len(calls) == 1:
        # Nothing says whether the model is to be served or trained, so both are shown.
        ways = ("training state",) if "total_bytes" in calls[0].inputs else ("weights", "training state")
        calls = [Call(tool, {**calls[0].inputs, "holding": holding}) for holding in ways]
    if calls == list(previous) and (ignored := re.search(NUMBER, scan.rest)):
        raise _no_place_for(ignored[0])
    distinct = [call for at, call in enumerate(calls) if call not in calls[:at]]
    if len(distinct) > MOST_CASES:
        raise InputError(f"That is {len(distinct)} cases, and an answer holds {MOST_CASES}. Which come first?")
    return distinct


def _no_place_for(figure: str) -> InputError:
    return InputError(f"What does {figure} measure? Give it a unit, as in 70B, 25 GB/s or 64 GPUs.")


def _values(scan: Scan, mentions: Sequence[Mention], focus: int) -> Values:
    """Each input's values. Those in the question itself outrank those in its context, unless it compares."""
    values: Values = {}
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


def _find(scan: Scan, tool: str, values: Values) -> str | None:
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


def _rank_cases(values: Values) -> list[dict[str, Any]]:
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
            raise _no_place_for(match[0])
    return []
