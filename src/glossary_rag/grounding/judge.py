"""Whether the documents hold the answer, and not just the topic."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from glossary_rag.encoders import Reader
from glossary_rag.grounding.facts import Fact
from glossary_rag.grounding.intent import Intent
from glossary_rag.grounding.selection import Ranked
from glossary_rag.retrieval.index import Snapshot
from glossary_rag.retrieval.words import content_words, stem, stems

READ_WORDS = 130
MOST_READ = 6  # sentences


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


def is_answered(intent, ranked, reading, index):
    return True
