"""A question in plain words becomes tool calls, where the words leave no doubt."""

import re
from collections.abc import Sequence

from glossary_rag.calculator import asking
from glossary_rag.calculator.asking import EXAMPLE
from glossary_rag.calculator.calls import Call
from glossary_rag.calculator.cases import MOST_CASES, build
from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.follow_ups import continues, new_ask, scaled, slots_of_call, tool_of_follow_up
from glossary_rag.calculator.mentions import Scan, number
from glossary_rag.calculator.patterns import NUMBER
from glossary_rag.calculator.placing import REPEATED, place
from glossary_rag.calculator.quantities import TRAINING_SCHEMES
from glossary_rag.calculator.units import UNITS

ASKS_FOR_FIGURE = re.compile(
    r"\bhow (?:much|many|long|big|large|often|fast)"
    r"|\b(?:which|fit|size|memory|traffic|time|p|times|state|comms|rank|per|nodes|cards)\b"
)
DOES_NOT_FIT = r"(?:n't|not) (?:\w+ ){0,4}(?:fit|train)\b"
GENERAL_TOOLS = {"traffic", "model_size", "memory"}
SUBJECT_TOOLS = {"checkpoint", "kv_cache", "tensor_parallel"}
NAMES_A_SUBJECT = re.compile(r"\b(?:p|weights|param\w*|model|states?|grad\w*|copy|fits?|cards|gpus|nodes)\b")


def read(scan: Scan, previous: Sequence[Call], catalog: Catalog) -> list[Call]:
    """The calls that answer the question, or none. Raises InputError for a figure that it can't place."""
    start, end = asking.focus_of(scan)
    focus, slots = scan.text[start:end], slots_of(scan)
    if is_for_documents(scan):
        return []
    if conversion := _conversion(scan, previous):
        return conversion
    asked, in_context = asking.asked_tools(focus, slots), asking.asked_tools(scan.text, slots)
    # "A checkpoint goes to a 5 GB/s disk. How many seconds?" names its subject before it asks.
    leans_on_context = all(mention.end <= start for mention in scan.mentions) and not scan.of("scheme", "multiple")
    if leans_on_context and set(asked) <= GENERAL_TOOLS and not NAMES_A_SUBJECT.search(focus):
        asked = [tool for tool in in_context[:1] if tool in SUBJECT_TOOLS] + asked
    tool = _best_fitting(scan, asked + in_context)
    if continues(scan, previous, stands_alone=tool is not None):
        known = slots | {slot for call in previous for slot in slots_of_call(call)}
        changed = _best_fitting(scan, asking.asked_tools(focus, known - {"rank", "multiple", "collective"} | slots))
        is_taken = len(place(scan, previous[0].tool)) >= len(scan.mentions)
        changed = None if is_taken and not ASKS_FOR_FIGURE.search(focus) else changed
        if changed or scan.mentions or re.search(NUMBER, scan.rest) or new_ask(scan, previous):
            changed = None if scaled(scan, previous) and changed != "memory" else changed
            return build(scan, tool_of_follow_up(scan, changed, previous[0]), previous, catalog)
    if tool is None:
        return []
    tools = [tool]
    if tool == "traffic" and "scheme" in slots and re.search(r"memory.* and | and .*memory", focus):
        tools.append("memory")
    return [call for tool in tools for call in build(scan, tool, (), catalog)]


def _best_fitting(scan: Scan, tools: Sequence[str]) -> str | None:
    """The first of the tools that the words ask for. A loose cue for memory gives way to a link or a collective."""
    moves = (
        scan.of("rate", "link")
        or any(each.value != 1 for each in scan.of("multiple"))
        or any(each.value not in TRAINING_SCHEMES for each in scan.of("scheme"))
    )
    if (
        tools[:1] == ["memory"]
        and "traffic" in tools
        and moves
        and not re.search(r"memory|vram|\bfit|state", scan.text)
    ):
        return "traffic"
    return next(iter(tools), None)


def is_for_documents(scan: Scan) -> bool:
    start, end = asking.focus_of(scan)
    focus = scan.text[start:end]
    if scan.of("rank") or re.search(r"\bi mean", focus):
        return bool(re.search(r"\b(?:command|variable|flag)\b", focus))
    is_about_numbering = scan.of("gpus", "nodes") and re.search(r"ranks|world size", focus)
    has_claim = (
        scan.of("parameters")
        and (scan.of("size", "time") or asking.asked_unit(scan.rest) or re.search(DOES_NOT_FIT, focus))
        and not re.search(r"instead|rather", focus)
    )
    explains = asking.EXPLAINING.search(focus) and not is_about_numbering and not has_claim
    return bool(asking.FOREIGN.search(focus) or explains)


def slots_of(scan: Scan) -> set[str]:
    """What the question states, with the combinations that the cues ask about."""
    slots = {mention.slot for mention in scan.mentions if (mention.slot, mention.value) != ("multiple", 1)}
    schemes = {mention.value for mention in scan.of("scheme")}
    derived = {
        "example": EXAMPLE.search(scan.text),
        "collective": schemes - set(TRAINING_SCHEMES),
        "scheme_in_p": schemes and re.search(r"how (?:much|many|long)|\bp\b|\bgb\b", scan.text),
        "multiple": (re.search(r"\bp\b", scan.text) and re.search(asking.TIME, scan.text))
        or re.search(rf"(?:{REPEATED}) (?:that|p\b)", scan.text),
        "card": scan.of("gpu") or any(each.slot == "card_bytes" for each in place(scan, "memory")),
        "size_alone": not scan.of("scheme", "micro_batches") and not re.search(REPEATED, scan.text),
        "precision_pair": len(scan.of("precision")) > 1,
        "scheme_pair": len(schemes & set(TRAINING_SCHEMES)) > 1,
        "time_pair": len(scan.of("time")) > 1,
        "rate_pair": len(scan.of("rate")) > 1 or (scan.of("rate") and scan.of("link")),
        "gpu_and_link": scan.of("gpu") and scan.of("rate", "link") and "dgx" not in scan.text,
        "moved_size": scan.of("size") and scan.of("rate", "link", "scheme", "time"),
        "held_size": scan.of("size") and re.search(r"\bfit", scan.text) and len(scan.of("size", "gpus")) > 1,
    }
    return slots | {name for name, holds in derived.items() if holds}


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
    if len({figure.unit for figure in figures}) == 2 and not asking.asked_unit(scan.rest) and len(figures) > 1:
        pair = list({figure.unit: figure for figure in figures}.values())  # "is 80 GB 80 GiB?" is answered both ways
        if pair[0].slot == pair[1].slot and re.search(r"\bsame\b|\bequal|=", scan.text):
            return [
                Call("convert", {"value": one.value / sizes[one.unit], "from_unit": one.unit, "unit": other.unit})
                for one, other in (pair, pair[::-1])
            ]
    is_total = scan.of("gpus", "nodes") and re.search(r"total|together|combined|\ball\b", scan.text)
    if unit not in sizes or is_total:
        return []
    return [
        Call("convert", {"value": value / sizes[source], "from_unit": source, "unit": unit})
        for value, source in list(stated)[:MOST_CASES]
    ]
