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
from glossary_rag.retrieval.words import stem, stems, topic_words

READ_WORDS = 130
MOST_READ = 6  # sentences

# Log-odds that an answer would be right, from a logistic regression: see docs/answers.md.
BIAS = 4.8
WEIGHTS = {
    "fact margin": 0.15,
    "relevance": 0.14,
    "missing from sentence": -1.9,
    "missing from passage": -1.1,
    "wrong kind": -3.6,
    "fact": -1.9,
    "exact": -1.2,
}

_AMOUNT = r"\d|(?i:\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|half|dozens?|\w+illions?|hundreds?|thousands?|once|twice|single|no|none)\b)"
COMMAND = r"(?<!\w)--?[a-z]|`|\b[A-Z]+_[A-Z_]+\b|\b[a-z]+[_=/][a-z]|\b(?i:run|type|press|use|with) [a-z]+ [a-z]|[Cc]trl"
WHO = r"\bwho(?:'s| is| was| were)? (?:the )?(?:invent|creat|found|develop|made|built|wrote|author|present|behind)|\bwhich (?:company|organi)"
# What a question asks for, and what any answer to it would hold.
KINDS_OF_ANSWER = {
    r"\b(price|charge)|how (much|many)\b.*\b(cost|pay|dollars|euros)": r"[$€£¥]|(?i:dollar|euro|pound|cent|free|credit|\d\s?[GT]B|\dP\b)",
    r"\b(what|which) (year|date)|^when (was|were|did)\b.*\b(releas|found|launch|creat|invent|publish|built)": r"\b\d{3,4}\b|(?i:century|\d(st|nd|rd|th))",
    r"\bhow many\b|\b(what|which) (port|version)|\b(maximum|default|latest) (size|number|version|value)": _AMOUNT,
    r"\b(what|which)( is)?( the)? (\w+ )?percent": r"%|(?i:percent|per cent)",
    r"\b(in|many) (micro|milli|nano)seconds": r"\d ?([mµun]s|\w+seconds)\b",
    r"\bwatts?\b": r"(?i)\d ?(k?w|watts?|kilowatts?)\b",
    r"\b(what|which)\b.{0,25}\b(command|flag|variable|shortcut|syntax)\b": COMMAND,
    r"\bhow (do|can|to|should)( i| you| we)? (install|upgrade|uninstall|enable|disable)\b": rf"{COMMAND}|(?i:install|upgrade|enable|disable)",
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


def signs(intent: Intent, ranked: Sequence[Ranked], reading: Reading, index: Snapshot) -> dict[str, float]:
    asked = dict.fromkeys(topic_words(intent.focus))
    weights = {word: math.log(1 + index.count / (1 + index.frequency(word))) for word in asked}

    def missing_from(text: str) -> float:
        held = stems(text)
        return sum(weight for word, weight in weights.items() if stem(word) not in held) / (sum(weights.values()) or 1)

    best = [reading.fact, *(item.fact for item in ranked[:3])]
    is_fact = intent.kind in ("fact", "definition")
    return {
        "fact margin": is_fact * max(-20.0, min(reading.margin, 8.0)),
        "relevance": max(item.relevance for item in ranked),
        "missing from sentence": min(missing_from(fact.in_context) for fact in best),
        "missing from passage": min(missing_from(fact.hit.passage.searchable) for fact in best),
        "wrong kind": not has_kind_of_answer(intent.focus, best),
        "fact": is_fact,
        "exact": any(re.search(asks, intent.focus, re.IGNORECASE) for asks in KINDS_OF_ANSWER),
    }


def has_kind_of_answer(question: str, facts: Sequence[Fact]) -> bool:
    """False if the question wants, say, a price or a date, and these sentences hold none."""
    text = " ".join(f"{fact.label} {fact.text}" for fact in facts)
    wanted = [answer for asks, answer in KINDS_OF_ANSWER.items() if re.search(asks, question, re.IGNORECASE)]
    has_code = any(fact.kind == "code" for fact in facts)
    if letters := re.search(r"\b(\w{2,6})\W* (?:stands? for|short for)", question):
        return _spells_out(letters[1], " ".join(fact.in_context for fact in facts))
    if re.search(WHO, question, re.IGNORECASE):
        names = " ".join(re.findall(r"(?<=[\w,)] )[A-Z][a-z]\w*|^[A-Z]\w+", " ".join(fact.text for fact in facts[:2])))
        if not stems(names) - stems(question):
            return False
    return all(re.search(answer, text) or (answer is COMMAND and has_code) for answer in wanted)


def _spells_out(initials: str, text: str) -> bool:
    """Whether the text gives an abbreviation's long form: in brackets, or as words with those initials."""
    run = r"\w+[ -](?:\w{1,3}[ -])?".join(initials)
    return bool(re.search(rf"(?i)\b{run}\w|\({initials}s?\)|{initials}s? \(|stands for|short for", text))


def is_answered(intent: Intent, ranked: Sequence[Ranked], reading: Reading, index: Snapshot) -> bool:
    return BIAS + sum(WEIGHTS[name] * value for name, value in signs(intent, ranked, reading, index).items()) > 0
