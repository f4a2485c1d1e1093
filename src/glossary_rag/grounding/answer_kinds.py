"""The kind of answer that a question wants: a price, a date, a count, a command, a name."""

import re
from collections.abc import Sequence

from glossary_rag.grounding.facts import Fact, facts_of
from glossary_rag.retrieval.words import stems

_AMOUNT = (
    r"\d|(?i:\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|half|dozens?"
    r"|\w+illions?|hundreds?|thousands?|once|twice|single|no|none)\b)"
)
COMMAND = (
    r"(?<!\w)--?[a-z]|`|\b[A-Z]+_[A-Z_]+\b|\b[a-z]+[_=][a-z]|\w\(\)"
    r"|(?i:\b(run|type|use|with|call|press) )[\"“']|[Cc]trl|\$ "
)
WHO = (
    r"\bwho(?:'s| is| was| were)? (?:the )?(?:invent|creat|found|develop|made|built|wrote|author|present|behind)"
    r"|\bwhich (?:company|organi)"
)
PRICE = (
    r"^(?!.*\b(step|traffic|memory|bytes|gb|time|p)\b)"  # a cost in bytes or seconds is no price
    r".*(\b(price|charge)|how (much|many)\b.*\b(costs?|pay|dollars|euros)\b|\bwhat does .* cost\W*$)"
)
DATE = r"\b(what|which) (year|date)|^when (was|were|did)\b.*\b(releas|found|launch|creat|invent|publish|built)"
COUNT = (
    r"\bhow many\b|\b(maximum|minimum|default|total|exact) (size|number|value|capacity)"
    r"|\bwhat is the \w+ (size|limit)\b"
)
SHARE = r"\b(what|which)( is)?( the)? (\w+ )?(percent|share|fraction|proportion)"
SET_UP = "install|upgrade|uninstall|enable|disable"
# What a question asks for, and what any answer to it would hold.
KINDS_OF_ANSWER = {
    PRICE: r"[$€£¥]|(?i:\b(dollar|euro|pound|cents|free|credit))|\dP\b",
    DATE: r"\b\d{3,4}\b|(?i:century|\d(st|nd|rd|th))",
    COUNT: _AMOUNT,
    SHARE: r"%|\d/\d|(?i:percent|per cent|half|third|quarter|fifth|tenth)",
    r"\bhow much (\w+ )?(memory|ram|vram|storage)\b(?! bandwidth)": r"(?i)\d ?([kmgtp]i?b|\w*bytes?)\b(?!/s| per sec)",
    r"\b(what|which) port\b": r"(?i)\bport \d|:\d{2,5}\b",
    r"\b(what|which|latest) version\b": r"(?i:\bversion|release|\bv\d)|[A-Za-z] \d+\.\d",
    r"\b(cheaper|more expensive)\b.*\b(than|or)\b": r"(?i)cheap|expensive|cost(s|ly|ing)|price",
    r"\bhow many\b.*\bexactly|\bexactly how many|\bexact number": r"(?<![\w-])\d",
    r"\b(in|many) (micro|milli|nano)seconds": r"\d ?([mµun]s|\w+seconds)\b",
    r"\bhow heavy\b|\bweighs?\b": r"(?i)\b(kg|kilos?|\w*grams?|lbs?|pounds?|tons?|tonnes?|weigh(s|ed|ing))\b",
    r"\bhow (tall|wide|deep)\b": r"(?i)\d ?(u|[mck]?m|ft)\b|\b(\w*met(er|re)s?|inch\w*|f[eo]+t|miles?|layers?|bits?)\b",
    r"\bhow (hot|warm|cold)\b|\b(what|which) temperature\b": r"(?i)°|\d ?[cfk]\b|degree|temperature",
    r"\bhow (loud|noisy)\b": r"(?i)\d ?dba?\b|decibel",
    r"\bwatts?\b": r"(?i)\d ?([kmg]?w|\w*watts?)\b",
    r"\b(what|which)\b.{0,25}\b(command|flag|variable|syntax|function call)\b|\bshortcut\b": COMMAND,
    rf"\bhow (do|can|to|should)( i| you| we)? ({SET_UP})\b": rf"{COMMAND}|(?i:{SET_UP})",
}


def wants_exact_answer(question: str) -> bool:
    return any(re.search(asks, question, re.IGNORECASE) for asks in KINDS_OF_ANSWER)


def has_kind_of_answer(question: str, facts: Sequence[Fact]) -> bool:
    """False if the question wants, say, a price or a date, and these sentences hold none."""
    text = " ".join(f"{fact.label} {fact.text}" for fact in facts)
    wanted = [answer for asks, answer in KINDS_OF_ANSWER.items() if re.search(asks, question, re.IGNORECASE)]
    has_code = any(fact.kind == "code" for fact in facts_of(facts[0].hit))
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
