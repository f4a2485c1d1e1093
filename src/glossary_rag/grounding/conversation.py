"""Follow-ups: putting the last turn's topic in the place of "it", with no pass of the model."""

import re

from glossary_rag.grounding.facts import Fact
from glossary_rag.grounding.intent import DEFINE, Intent
from glossary_rag.retrieval.query import Query
from glossary_rag.retrieval.words import WORD, content_words, stem, stems

LONGEST_FOLLOW_UP = 16  # words
POINTER = re.compile(
    r"\b(?:(?:that|this) one|its|their|it|they|them|he|she|him|his|her)\b"
    r"|\b(?:that|this|those|these)\b(?=\s*(?:\W|$|(?:is|are|was|do|does|mean|matter|work|use|so|in|for|with|to)\w*\b))"
    r"|(?<=\w )(?<!which )(?<!the )one\b(?=\W*$)|(?<=\bneed )one\b",
    re.IGNORECASE,
)
EMPTY_IT = re.compile(r"\b(is|was) it (\w+ )?(to|that|called|when)\b|\bit (take|mean)s? (to|for|when)\b", re.IGNORECASE)
WHAT_ABOUT = re.compile(r"^\W*(?:ok\w*\W+)?(?:(?:and )?(?:what|how) about|and|same for)\s+(.+?)\W*$", re.IGNORECASE)
MORE = re.compile(
    r"(ok\w*\W+)?((can you )?(tell me|say) )?(more|go on|why|so what)( about (it|that))?( please)?\W*", re.IGNORECASE
)
FULL_QUESTION = re.compile(r"(what|why|how|who|when|where|which|is|are|does|do|can)\b", re.IGNORECASE)


def resolve(query: Query, intent: Intent, topic: str, last_question: str) -> str | None:
    """The question as it would be asked on its own, or None if it already stands alone."""
    text = query.text
    if not topic or len(text.split()) > LONGEST_FOLLOW_UP or topic.lower() in text.lower():
        return None
    if MORE.fullmatch(text):
        return f"Why does {topic} matter?"
    pointer = POINTER.search(text)
    if pointer and not EMPTY_IT.search(text) and not _has_own_subject(query, pointer.start()):
        ending = "'s" if pointer[0].lower() in ("its", "their", "his") else ""
        return f"{text[: pointer.start()]}{topic}{ending}{text[pointer.end() :]}"
    if (other := WHAT_ABOUT.match(text)) and not FULL_QUESTION.match(other[1]):
        if re.match(r"(if|when|without)\b", other[1], re.IGNORECASE):
            return f"{topic}: what happens {other[1]}?"
        if re.match(r"(for|in|on|at|with|during|between|inside)\b", other[1], re.IGNORECASE):
            return f"{last_question.rstrip('?. ')} {other[1]}?"
        swapped, count = re.subn(
            rf"\b{re.escape(topic)}s?\b", lambda _: other[1], last_question, count=1, flags=re.IGNORECASE
        )
        return swapped if count else None
    has_name = any(word[0].isupper() and word != "I" for word in WORD.findall(text)[1:])
    is_new_term = intent.kind == "definition" and intent.rest and not re.search(r"\b(example|more|else)", text)
    if query.terms or has_name or is_new_term or len(content_words(text)) > 3:
        return None
    return f"{topic}: {text}"


def _has_own_subject(query: Query, pointer: int) -> bool:
    """True for "what is Slurm and who uses it?", whose "it" is explained by the question itself."""
    before = query.text[:pointer]
    has_clause = re.search(r"[,.;?]|\b(and|but|so|when|if)\b", before) and len(content_words(before)) > 0
    return bool(has_clause)


def topic_of(intent: Intent, lead: Fact | None) -> str:
    """What the question was about: a name that it shares with its answer, or else the entry that answered."""
    if asked_for := DEFINE.search(intent.focus):
        return asked_for[1]
    if intent.kind == "definition" and not intent.terms:
        return " ".join(intent.rest)
    if lead is None or (intent.kind == "definition" and intent.terms):
        return intent.terms[0].text if intent.terms else " ".join(intent.rest[:3])
    for term in intent.terms:
        if lead.hit.id in term.ids:
            return term.text
    asked = set(content_words(intent.focus))
    names = re.findall(r"(?<=[\w,:] )[A-Z]\w+(?: [A-Z\d]\w+)*", lead.text)
    shared = [name for name in names if set(content_words(name)) & asked and len(name) > 2]  # not AI or ML
    if intent.kind == "name" or (lead.names_its_title and not shared):
        return lead.title
    # A passage of running text may be about many things, so the question's own words say more than its title.
    said = [word for word in intent.rest if stem(word) in stems(lead.text)]
    return max(shared, key=len, default=" ".join(said[:4]) or lead.title)
