"""The answer object, and the events that lead up to it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Route = Literal["documents", "calculator", "abstain", "clarify", "error"]
Writer = Literal["model", "quoted", "mixed", "calculator", "none"]


@dataclass(frozen=True)
class Evidence:
    """A passage that search found. Scores order one search's passages and mean nothing beyond it."""

    source: str
    heading: str
    text: str
    score: float
    page: int | None = None


@dataclass(frozen=True)
class Citation:
    """What a marker points at: `quote` is exact text of `passage`."""

    source: str
    heading: str
    quote: str
    passage: str
    page: int | None = None


@dataclass(frozen=True)
class Result:
    """One computed quantity. `value` is in `unit`; `text` is how an answer prints it."""

    name: str
    value: float | int | bool | str
    unit: str
    text: str


@dataclass(frozen=True)
class Calculation:
    """One tool call with its working. `inputs` are the call's arguments, so it can be made again."""

    tool: str
    caller: Literal["reader", "model"]
    inputs: dict[str, Any]
    assumed: dict[str, Any]
    results: list[Result]
    steps: list[str]


@dataclass(frozen=True)
class Sentence:
    """A piece of the answer that is ready to show. `markers` count the answer's citations from 1."""

    text: str
    writer: Literal["model", "quoted", "calculator", "none"]
    markers: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.text} {''.join(f'[{marker}]' for marker in self.markers)}".rstrip()


@dataclass(frozen=True)
class Answer:
    question: str
    answer: str
    route: Route
    writer: Writer
    citations: list[Citation] = field(default_factory=list)
    calculations: list[Calculation] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)
    sentences: list[Sentence] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    topic: str = ""  # what "it" means in the next question
    notice: str = ""  # something the user should know, such as an unreachable model

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Found:
    """The event for a finished search."""

    evidence: list[Evidence]


# In order: calculations and evidence, then sentences, then the whole answer, which always comes last.
Event = Calculation | Found | Sentence | Answer

# Oldest first: earlier answers, the same as JSON objects, or bare questions.
History = Sequence[Answer | Mapping[str, Any] | str]
