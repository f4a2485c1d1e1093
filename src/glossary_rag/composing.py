"""Putting an answer together: its sentences, their markers and its timings."""

import time
from dataclasses import dataclass, field

from glossary_rag.answer import Answer, Calculation, Citation, Evidence, Found, Route, Sentence, Writer

MOST_WORDS = 120
MOST_CHARACTERS = 1000


@dataclass
class Draft:
    """Each method records something and returns its event."""

    question: str
    started: float = field(default_factory=time.perf_counter)
    calculations: list[Calculation] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)
    topic: str = ""
    notice: str = ""

    def reached(self, stage: str) -> None:
        self.timings[stage] = round(time.perf_counter() - self.started, 4)

    def found(self, evidence: list[Evidence]) -> Found:
        self.evidence = evidence
        self.reached("evidence")
        return Found(evidence)

    def say(self, sentence: Sentence) -> Sentence:
        self.sentences.append(sentence)
        return sentence

    def cite(self, text: str, citation: Citation, *, by_model: bool = False) -> Sentence:
        self.citations.append(citation)
        return self.say(Sentence(text, "model" if by_model else "quoted", (len(self.citations),)))

    def has_room(self, text: str) -> bool:
        whole = " ".join([*map(str, self.sentences), text, "[0]"])
        return not self.citations or (len(whole.split()) <= MOST_WORDS and len(whole) <= MOST_CHARACTERS)

    def finish(self, route: Route) -> Answer:
        self.reached("total")
        writers = {sentence.writer for sentence in self.sentences} - {"none"}
        writer: Writer = (
            "calculator" if self.calculations else "mixed" if len(writers) > 1 else next(iter(writers), "none")
        )
        return Answer(
            question=self.question,
            answer=" ".join(map(str, self.sentences)),
            route=route,
            writer=writer,
            citations=self.citations,
            calculations=self.calculations,
            timings={"evidence": self.timings["total"]} | self.timings,
            sentences=self.sentences,
            evidence=self.evidence,
            topic=self.topic,
            notice=self.notice,
        )
