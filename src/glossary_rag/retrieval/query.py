"""Reading a question as people type it: shorthand, typos, and the entries that it names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from glossary_rag.retrieval.index import Snapshot
from glossary_rag.retrieval.words import FUNCTION_WORDS, WORD, content_words, words

LONGEST_TERM = 5  # words
MOST_MENDED = 12  # words of one question; each costs a pass over the vocabulary

SHORTHAND = {
    **{"wat": "what", "wut": "what", "wht": "what", "u": "you", "ur": "your", "pls": "please", "plz": "please"},
    **{"whats": "what is", "wats": "what is", "whos": "who is", "hows": "how is", "im": "I am"},
    **{"isnt": "isn't", "dont": "don't", "cant": "can't", "doesnt": "doesn't", "arent": "aren't"},
    **{"didnt": "didn't", "wont": "won't", "wasnt": "wasn't", "theyre": "they're", "thats": "that is", "ive": "I have"},
    **{"abt": "about", "btw": "between", "diff": "difference", "thx": "thanks", "bc": "because"},
}

# Words that say what is asked. They are mended too, though no document may use them.
ASKING_WORDS = "difference between versus compare explain describe definition meaning analogy important".split()
SHORTEST_CLIPPING = 5  # letters


@dataclass(frozen=True)
class Term:
    """Words of the question that are the title or an alias of some passages."""

    text: str
    start: int
    ids: tuple[int, ...]


@dataclass(frozen=True)
class Query:
    text: str
    terms: tuple[Term, ...]


def read_query(question: str, index: Snapshot, is_english: Callable[[str], bool]) -> Query:
    text = re.sub(r"^y\b(?= \w)", "why", " ".join(question.split()), flags=re.IGNORECASE)
    text = WORD.sub(lambda word: word[0] if word[0].isupper() else SHORTHAND.get(word[0].lower(), word[0]), text)
    text = _mend(text, index, is_english)
    return Query(text, _terms(text, index))


def _mend(text: str, index: Snapshot, is_english: Callable[[str], bool]) -> str:
    """Respell words that are neither English nor in the documents, where the documents have a near twin."""
    unknown = [word for word in dict.fromkeys(content_words(text)) if word.isalpha() and word not in index.vocabulary()]
    in_names = {word for term in _terms(text, index) for word in content_words(term.text)} if unknown else set()
    strange = [word for word in unknown if word not in in_names]
    mended = {word: _respelled(word, text, index, is_english(word)) for word in strange[:MOST_MENDED]}
    return WORD.sub(lambda word: mended.get(word[0].lower()) or word[0], text)


def _respelled(word: str, text: str, index: Snapshot, is_english: bool) -> str | None:
    in_capitals = word.upper() in text
    may_be_a_typo = not is_english and not in_capitals
    if may_be_a_typo and (twin := _part_of_name(word, text, index)):
        return twin
    if len(word) <= 3:
        twin = _spelled_out(word, index) if may_be_a_typo or in_capitals else None
    else:
        twin = (_twin(word, index) or _unclipped(word, index)) if may_be_a_typo else None
    # Search finds a word whose stem is known, as "inferance" is. Only a name must be spelled right.
    return twin if twin and (not index.frequency(word) or index.named([twin])) else None


def _part_of_name(word: str, text: str, index: Snapshot) -> str | None:
    """The spelling that makes a name with a neighbour, as "size" does in "world szie"."""
    spelled = ["", *words(text), ""]
    at = spelled.index(word)
    for twin, _, _ in process.extract(word, index.vocabulary(), scorer=OSA.distance, score_cutoff=1, limit=30):
        pairs = ((spelled[at - 1], twin), (twin, spelled[at + 1]))
        if index.named(" ".join(pair) for pair in pairs if all(pair)):
            return str(twin)
    return None


def _twin(word: str, index: Snapshot) -> str | None:
    edits = 1 if len(word) < 8 else 2
    near = [
        match
        for known in (index.vocabulary(), ASKING_WORDS)
        for match in process.extract(word, known, scorer=OSA.distance, score_cutoff=edits, limit=8)
    ]
    # People rarely mistype a first letter, and a different one usually makes a different word.
    twins = [
        (distance, not index.named([twin]), -index.frequency(twin), twin)
        for twin, distance, _ in near
        if twin[0] == word[0] and (distance == 1 or len(word) >= 10 or index.named([twin]))
    ]
    return str(min(twins)[-1]) if twins else None


def _unclipped(word: str, index: Snapshot) -> str | None:
    """The one name that begins so, such as Hyperparameters for "hyperparams"."""
    start = word.removesuffix("s")
    if len(start) < SHORTEST_CLIPPING:
        return None
    names = index.named(known for known in index.vocabulary() if known.startswith(start))
    return min(names) if len({tuple(ids) for ids in names.values()}) == 1 else None


def _spelled_out(initials: str, index: Snapshot) -> str | None:
    """The one title whose capitals these are, such as InfiniBand for IB."""
    if len(initials) < 2 or index.count > 5_000:  # among more titles, initials match by chance
        return None
    titles = {entry.title for entry in index.entries() if " " not in entry.title}
    matches = [title for title in titles if re.sub("[^A-Z]", "", title) == initials.upper()]
    return matches[0] if len(matches) == 1 else None


def _terms(text: str, index: Snapshot) -> tuple[Term, ...]:
    """The longest names first, none overlapping, in the order of the question."""
    tokens = list(WORD.finditer(text))
    terms, taken = [], set[int]()
    for length in range(LONGEST_TERM, 0, -1):
        for first in range(len(tokens) - length + 1):
            places, run = range(first, first + length), tokens[first : first + length]
            edges = (run[0][0].lower(), run[-1][0].lower())
            is_one_word = length > 1 and " " not in text[run[0].start() : run[-1].end()]  # as "all-reduce" is
            if taken.intersection(places) or (not is_one_word and any(word in FUNCTION_WORDS for word in edges)):
                continue
            phrase = re.sub(r"['’]s$", "", text[run[0].start() : run[-1].end()])
            if ids := index.named([phrase]).get(phrase) or _abbreviated([token[0] for token in run], index):
                terms.append(Term(phrase, run[0].start(), tuple(ids)))
                taken.update(places)
    return tuple(sorted(terms, key=lambda term: term.start))


def _abbreviated(run: Sequence[str], index: Snapshot) -> list[int]:
    """Passages titled with the initials of these words, such as LLM for "large language model"."""
    parts = [word.lower() for word in run if word.lower() not in ("and", "of")]
    if len(parts) < 3 or any(word in FUNCTION_WORDS or len(word) < 4 for word in parts):
        return []
    initials = "".join(word[0] for word in parts).upper()
    found = index.passages(index.named([initials]).get(initials, []))
    # Initials match by chance, so the passage must also use one of the words.
    return [
        hit.id
        for hit in found
        if hit.passage.title == initials and any(word[:6] in hit.passage.text.lower() for word in parts)
    ]
