"""Calculations as an answer: the result first, the defaults last."""

import re
from collections.abc import Sequence
from typing import Any

from glossary_rag.answer import Calculation
from glossary_rag.calculator.quantities import QUANTITIES
from glossary_rag.calculator.sentences import SENTENCES, View, one_link_note
from glossary_rag.calculator.units import show

# What each case shows beside the result that leads, when cases stand side by side.
_ALSO_SHOWN = {
    "traffic": ("multiple", "traffic_bytes", "seconds"),
    "memory": ("total_bytes", "cards_needed"),
    "cluster": ("gpus",),
}
_SIZES = {"p_bytes", "parameters", "model"}


def summarize(calculations: Sequence[Calculation]) -> str:
    """The answer text for one calculation, or for several side by side."""
    return f"{describe_results(calculations)} {describe_assumed(calculations)}".strip()


def describe_results(calculations: Sequence[Calculation]) -> str:
    views = [View(calculation) for calculation in calculations if calculation.results]
    comparable = len({(view.tool, view.lead) for view in views}) == 1 and views[0].tool not in ("ranks", "convert")
    if len(views) > 1 and comparable:
        return _side_by_side(views)
    texts = [SENTENCES[view.tool](view) for view in views]
    # With more than two, an answer has room only for the first sentence of each.
    return " ".join(texts if len(texts) <= 2 else (re.split(r"(?<=\.) ", text)[0] for text in texts))


def describe_assumed(calculations: Sequence[Calculation]) -> str:
    assumed = [QUANTITIES[name].describe(value) for each in calculations for name, value in each.assumed.items()]
    return f"Assumed: {', '.join(dict.fromkeys(assumed))}." if assumed else ""


def describe_topic(calculation: Calculation) -> str:
    """What "it" means in a next question for the documents."""
    view = View(calculation)
    return view.get("scheme", view.get("link", ""))


def _side_by_side(views: list[View]) -> str:
    lead = views[0].lead
    if lead == "fits":
        lead = "per_gpu_bytes"
    if lead == "traffic_bytes" and len({view.value(lead) for view in views}) == 1:
        lead = "seconds"  # the same bytes over other links
    varied, labels = _varied(views), case_labels(views)
    cases = [
        f"{label}: {_figures(view, lead, brief=len(views) > 3)}" for label, view in zip(labels, views, strict=True)
    ]
    sized = not _SIZES & set(varied) and any(name in views[0] for name in _SIZES) and lead != "largest_parameters"
    heading = QUANTITIES[lead].title + (
        f" for {views[0].subject(precision='precision' not in varied)}" if sized else ""
    )
    is_timed = all("seconds" in view for view in views)
    if is_timed and len({view["bandwidth"] for view in views}) == 1:
        heading += f" at {views[0]['bandwidth']}"
    parts = [f"{heading}, {'; '.join(cases)}."]
    if len(views) == 2 and varied != ["holding"]:
        parts.append(_difference(views, labels, lead))
    if is_timed:
        shown = (view for view in views if "between_seconds" not in view)  # a case shows only its first time
        parts.append(next(filter(None, map(one_link_note, shown)), ""))
    if views[0].tool == "memory":
        parts.append("Activations come on top.")
    return " ".join(filter(None, parts))


def case_labels(views: Sequence[View]) -> list[str]:
    """What sets each case apart from the others."""
    return [_label(view, _varied(views)) for view in views]


def _varied(views: Sequence[View]) -> list[str]:
    names = dict.fromkeys(name for view in views for name in view.inputs if name not in ("find", "unit"))
    return [name for name in names if len({view.inputs.get(name) for view in views}) > 1]


def _label(view: View, varied: list[str]) -> str:
    phrases = [QUANTITIES[name].describe(view.value(name)) for name in varied if name in view.inputs]
    if not phrases:
        phrases = [QUANTITIES[name].describe(view.value(name)) for name in varied if name in view]
    return ", ".join(phrases) or "otherwise"


def _figures(view: View, lead: str, *, brief: bool) -> str:
    also = () if brief else _ALSO_SHOWN.get(view.tool, ())
    if view.tool == "memory" and lead == "per_gpu_bytes":
        also = ()
    extras = [name for name in also if name != lead and name in view.results and name not in view.inputs]
    words = [QUANTITIES[name].phrase.format(view[name]).removeprefix("P = ") for name in (lead, *extras)]
    words = [word.removesuffix("s") if word in ("1 cards", "1 nodes", "1 GPUs") else word for word in words]
    if view.lead == "fits":
        words.append("fits" if view.value("fits") else "does not fit")
    if view.value("scheme") == "HSDP" and "replica_bytes" in view:
        words.append(f"plus {view['replica_bytes']} in {view['replica_seconds']} between nodes")
    if lead == "cards_needed" and not view.value(lead):
        words[0] = "no number of cards is enough"
    return words[0] + (f" ({', '.join(words[1:])})" if words[1:] else "")


def _difference(views: list[View], labels: list[str], lead: str) -> str:
    values: list[Any] = [view.value(lead) for view in views]
    low, high = sorted(values)
    if low == high:
        return "They are the same."
    gap = show(high - low, QUANTITIES[lead].kind, views[0].inputs.get("unit", ""))
    if low <= 0:
        return ""
    return f"The difference is {gap}: {show(high / low, 'factor')} as much with {labels[values.index(high)]}."
