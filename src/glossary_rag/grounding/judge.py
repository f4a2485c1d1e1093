"""Whether the documents hold the answer, and not just the topic."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from glossary_rag.encoders import Reader
from glossary_rag.grounding.answer_kinds import has_kind_of_answer, wants_exact_answer
from glossary_rag.grounding.facts import Fact
from glossary_rag.grounding.intent import Intent
from glossary_rag.grounding.selection import Ranked
from glossary_rag.retrieval.index import Snapshot
from glossary_rag.retrieval.words import stem, stems, topic_words

READ_WORDS = 130
MOST_READ = 6  # sentences
WANTED = re.compile(r"\b(?:what is the|what are the|which|what|how many) (?!is|are|do)(\w+(?: \w+)?)", re.IGNORECASE)

# The log-odds that an answer would be right, from a logistic regression: see docs/answers.md.
BIAS = 1.8
WEIGHTS = {
    "reader's margin": 0.15,
    "reader and reranker agree": 0.7,
    "relevance": 0.11,
    "similarity": 2.2,
    "words missing from the sentence": -1.8,
    "words missing from the passage": -0.8,
    "wanted thing unnamed": -1.0,
    "wants an exact answer": -1.0,
    "wants a procedure": -0.9,
    "wrong kind of answer": -4.9,
}


@dataclass(frozen=True)
class Reading:
    fact: Fact
    margin: float


def read(question: str, ranked: Sequence[Ranked], reader: Reader) -> Reading:
    """Let the reader look for the answer in the best sentences, set out as their documents have them."""
    facts: list[Fact] = []
    for item in ranked[:MOST_READ]:
        if facts and sum(len(fact.text.split()) for fact in facts) + len(item.fact.text.split()) > READ_WORDS:
            break
        facts += [fact for fact in (item.fact.before, item.fact) if fact and fact not in facts]
    order = list(dict.fromkeys(fact.hit.id for fact in facts))
    facts.sort(key=lambda fact: (order.index(fact.hit.id), fact.position))
    text, ends = "", []
    for previous, fact in zip([None, *facts], facts, strict=False):
        is_new = fact.title and (previous is None or previous.hit != fact.hit)
        text += (f"{fact.title}: " if is_new else "") + (f"{fact.label}: " if fact.label else "")
        text += fact.text.replace("\n", "; ") + " "
        ends.append(len(text))
    span = reader.find(question, text.strip())
    fact = next(fact for fact, end in zip(facts, ends, strict=True) if span.start < end)
    answer = text[span.start : span.end]
    return Reading(replace(fact, answer=answer if answer in fact.text else ""), span.margin)


def is_answered(intent: Intent, ranked: Sequence[Ranked], reading: Reading, index: Snapshot) -> bool:
    return BIAS + sum(WEIGHTS[name] * value for name, value in signs(intent, ranked, reading, index).items()) > 0


def signs(intent: Intent, ranked: Sequence[Ranked], reading: Reading, index: Snapshot) -> dict[str, float]:
    rarity = {word: math.log(1 + index.count / (1 + index.frequency(word))) for word in topic_words(intent.focus)}

    def missing_from(text: str) -> float:
        held = stems(text)
        return sum(weight for word, weight in rarity.items() if stem(word) not in held) / (sum(rarity.values()) or 1)

    best = [reading.fact, *(item.fact for item in ranked[:3])]
    # The reader was trained on plain questions of fact, and wrongly doubts reasons, claims and stories.
    is_fact = intent.kind in ("fact", "definition")
    wanted = WANTED.search(intent.focus) if is_fact else None
    return {
        "reader's margin": is_fact * max(-20.0, min(reading.margin, 8.0)),
        "reader and reranker agree": reading.fact == ranked[0].fact,
        "relevance": max(item.relevance for item in ranked),
        "similarity": max(fact.hit.similarity for fact in best),
        "words missing from the sentence": is_fact * missing_from(reading.fact.in_context),
        "words missing from the passage": min(missing_from(fact.hit.passage.searchable) for fact in best),
        "wanted thing unnamed": bool(wanted and stems(wanted[1]) - stems(" ".join(f.in_context for f in best))),
        "wants an exact answer": wants_exact_answer(intent.focus),
        "wants a procedure": intent.kind == "procedure",
        "wrong kind of answer": not has_kind_of_answer(intent.focus, best),
    }
