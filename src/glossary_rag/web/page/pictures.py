"""What to draw for a calculation: nodes and a hop, bars side by side, or shares of a card's memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from glossary_rag.answer import Calculation, Result
from glossary_rag.calculator.quantities import QUANTITIES
from glossary_rag.calculator.sentences import View
from glossary_rag.calculator.summary import case_labels

MOST_GPUS_DRAWN = 16  # of one node
MEMORY_PARTS = {"weights_bytes": "weights", "gradients_bytes": "gradients", "optimizer_bytes": "optimizer"}
TIMES = {
    "seconds": "plain figure",
    "between_seconds": "between nodes",
    "ring_seconds": "exact ring",
    "hierarchical_seconds": "hierarchical",
}


@dataclass(frozen=True)
class Node:
    number: int
    ranks: list[int]
    is_cut: bool  # it has more GPUs than are drawn


@dataclass(frozen=True)
class Hop:
    nodes: list[Node]
    marked: list[int]
    link: str  # empty for a lone rank
    is_slow: bool
    kind: str = "hop"


@dataclass(frozen=True)
class Bar:
    label: str
    text: str
    percent: float


@dataclass(frozen=True)
class Bars:
    title: str
    bars: list[Bar]
    kind: str = "bars"


@dataclass(frozen=True)
class Shares:
    title: str
    parts: list[Bar]
    capacity: Bar
    kind: str = "shares"


Picture = Hop | Bars | Shares


def pictures(records: Sequence[Mapping[str, Any]]) -> list[Picture]:
    """`records` are calculations as an answer's JSON has them."""
    views = [View(Calculation(**{**each, "results": [Result(**r) for r in each["results"]]})) for each in records]
    drawn: list[Picture] = [_hop(view) for view in views if view.tool == "ranks"]
    if drawn or not views:
        return drawn
    labels = case_labels(views) if len(views) > 1 else [""]
    drawn += [_shares(view, label) for view, label in zip(views, labels, strict=True) if "per_gpu_bytes" in view]
    lead = views[0].lead
    if len(views) > 1 and not drawn and all(view.lead == lead for view in views):
        drawn.append(
            _bars(QUANTITIES[lead].title, [(label, view, lead) for view, label in zip(views, labels, strict=True)])
        )
    elif (
        len(views) == 1
        and len(times := [(label, views[0], name) for name, label in TIMES.items() if name in views[0]]) > 1
    ):
        times[0] = (f"at {views[0]['bandwidth']}", *times[0][1:])
        drawn.append(_bars("Time", times))
    return drawn


def _hop(view: View) -> Hop:
    size = view.value("gpus_per_node")
    marked = [view.value(name) for name in ("rank", "other_rank") if name in view]
    nodes = []
    for number in sorted({view.value(name) for name in ("node", "other_node") if name in view}):
        ranks = range(number * size, min((number + 1) * size, view.value("gpus") or (number + 1) * size))
        shown = {*ranks[: MOST_GPUS_DRAWN - 1], ranks[-1], *(rank for rank in marked if rank in ranks)}
        nodes.append(Node(number, sorted(shown), len(shown) < len(ranks)))
    link = f"{view['link']}, {view['bandwidth']}" if "link" in view else ""
    return Hop(nodes, marked, link, is_slow=(view.value("penalty") or 0) > 1)


def _bars(title: str, cases: Sequence[tuple[str, View, str]]) -> Bars:
    longest = max(view.value(name) for _, view, name in cases) or 1
    return Bars(title, [Bar(label, view[name], 100 * view.value(name) / longest) for label, view, name in cases])


def _shares(view: View, label: str) -> Shares:
    scale = max(view.value("per_gpu_bytes"), view.value("card_bytes")) / 100
    parts = [Bar(part, view[name], view.value(name) / scale) for name, part in MEMORY_PARTS.items() if view.value(name)]
    title = (
        f"{label + ': ' if label else ''}{view['per_gpu_bytes']} per GPU, which "
        f"{'fits' if view.value('fits') else 'does not fit'}"
    )
    return Shares(title, parts, Bar("card", view["card_bytes"], view.value("card_bytes") / scale))
