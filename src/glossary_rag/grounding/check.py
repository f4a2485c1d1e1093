"""The sentence check: a written sentence is shown only if one evidence sentence supports all of it.

Word overlap is not enough, because a small model recombines true pieces into falsehoods. Rules catch what
an entailment model is blind to (names, figures, negation), and that model catches changes of meaning.
"""

import re

from glossary_rag.encoders import Entailment
from glossary_rag.grounding.figures import figures
from glossary_rag.retrieval.words import WORD, content_words, stem, stems, topic_words, words

LEAST_SHARED = 0.45  # of the claim's words that the evidence holds
LEAST_ENTAILED = 0.9
NEGATION = frozenset("no not never cannot without none neither nor nothing unrelated unlike".split())
LINKING = frozenset("a an the is are".split())
VERDICT = re.compile(r"\W*(yes|no|yeah|sure|correct|indeed|true|false)\b\s*[,.:!]", re.IGNORECASE)
SUBJECT = re.compile(r"((?:[\w/-]+ ){1,4}?)(?:\(.*?\) )?(?:is|are|has|have|refers|means)\b")


def supports(evidence: str, claim: str, question: str, entailment: Entailment) -> bool:
    """`evidence` is one sentence, led by "Title: " if it has a title."""
    if is_copy(evidence, claim):
        return True
    if fault(evidence, claim, question):
        return False
    return entailment.infer(evidence, claim).entailed >= LEAST_ENTAILED


def is_copy(evidence: str, claim: str) -> bool:
    """Whether the claim is the whole sentence, word for word, at most with its title made the subject."""
    title, _, sentence = evidence.partition(": ")
    if _tokens(claim) == _tokens(evidence):
        return True
    is_fragment = re.match(r"(?:an?|the|one) [^,;]*", sentence, re.IGNORECASE) and not SUBJECT.match(sentence)
    opening, rest = _tokens(claim)[: -len(_tokens(sentence))], _tokens(claim)[-len(_tokens(sentence)) :]
    names_title = [word for word in opening if word not in LINKING] == _tokens(title)
    return bool(is_fragment and names_title and opening[-1] in ("is", "are") and rest == _tokens(sentence))


def fault(evidence: str, claim: str, question: str) -> str:
    """Why the rules reject the claim, or "" if they don't."""
    held, said = stems(evidence), stems(claim)
    if VERDICT.match(claim):
        return "a yes or no that the evidence doesn't give"
    if len(said) < 2 or len(said & held) < LEAST_SHARED * len(said):
        return "too few words of the evidence"
    if (said - held) & set(map(stem, topic_words(question))):
        return "takes the question's word for it"
    subject = SUBJECT.match(claim)
    if _names(claim) - held or (subject and stems(subject[1]) and not stems(subject[1]) & held):
        return "another subject"
    if _negations(claim) != _negations(evidence) and (_negations(claim) or _negated(evidence) & said):
        return "another negation"
    return _misplaced_figure(evidence, claim) or _exchanged_names(evidence, claim)


def _tokens(text: str) -> list[str]:
    return re.findall(r"(?:(?<!\S)[-−])?\d+(?:[.,]\d+)*|\w+|[%×$<>=+/]", text.lower())


def _names(text: str) -> set[str]:
    """Words with a capital that no sentence's opening explains, or with a digit inside."""
    found = WORD.findall(text)
    named = [
        word
        for at, word in enumerate(found)
        if not word[0].isdigit() and (any(map(str.isupper, word[at == 0 :])) or any(map(str.isdigit, word)))
    ]
    return stems(" ".join(named))


def _negations(text: str) -> int:
    return sum(word in NEGATION for word in words(text))


def _negated(text: str) -> set[str]:
    """The two words after each negation. A claim that leaves them out may leave the negation out too."""
    found = words(text)
    following = (content_words(" ".join(found[at + 1 :]))[:2] for at, word in enumerate(found) if word in NEGATION)
    return {stem(word) for pair in following for word in pair}


def _misplaced_figure(evidence: str, claim: str) -> str:
    held, said = figures(evidence), figures(claim)
    if set(said) - set(held):
        return "another figure"
    # Two figures of one unit are told apart only by what they stand next to.
    for unit in {figure.unit for figure in said}:
        rivals = list(dict.fromkeys(figure.value for figure in held if figure.unit == unit))
        for value in {figure.value for figure in said if figure.unit == unit} if len(rivals) > 1 else ():
            around = _beside(claim, value)
            if any(len(around & _beside(evidence, rival)) > len(around & _beside(evidence, value)) for rival in rivals):
                return "a figure in another's place"
    return ""


def _beside(text: str, value: float) -> set[str]:
    """The words of the clauses in which a figure stands."""
    clauses = re.split(r"[,;:] | (?:and|while|but|against|than|because|so) ", text)
    holding = (clause for clause in clauses if any(figure.value == value for figure in figures(clause)))
    return {word for clause in holding for word in stems(clause) if not word[0].isdigit()}


def _exchanged_names(evidence: str, claim: str) -> str:
    """Catches "B is faster than A" for "A is faster than B": a name with another's neighbours on both sides."""
    held = [stem(word) for word in content_words(evidence.partition(": ")[2] or evidence)]
    said = [stem(word) for word in content_words(claim)]
    places = {(before, after): word for before, word, after in zip(["", *held], held, [*held[1:], ""], strict=False)}
    names = _names(f"The {evidence}")
    for before, word, after in zip(["", *said], said, [*said[1:], ""], strict=False):
        usual = places.get((before, after), word)
        if usual != word and word in names and (usual in names or not before):
            return "names in each other's places"
    return ""
