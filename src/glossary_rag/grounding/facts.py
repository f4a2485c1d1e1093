"""A passage as sentences that can be quoted."""

import re
from dataclasses import dataclass, field
from typing import Literal

from glossary_rag.answer import Citation
from glossary_rag.documents.passage import Block
from glossary_rag.documents.sentences import split_sentences
from glossary_rag.retrieval.names import ALIAS_LABEL, PARENTHESIS
from glossary_rag.retrieval.search import Hit
from glossary_rag.retrieval.words import stems

Part = Literal["body", "analogy", "importance", "correction", "link", "alias"]

PARTS: dict[Part, re.Pattern[str]] = {
    "alias": ALIAS_LABEL,
    "analogy": re.compile(r".*(analog|metaphor|intuition|think of).*", re.IGNORECASE),
    "importance": re.compile(r".*(\bwhy\b|importan|significan|benefit).*", re.IGNORECASE),
    "correction": re.compile(r".*(mistake|misconception|caveat|correction|myth|warning).*", re.IGNORECASE),
    "link": re.compile(r"(read|learn) more|see also|links?|urls?|further reading|references?", re.IGNORECASE),
}
PLAIN_LABEL = re.compile(r"|definition|description|meaning|explanation|summary|text|answer|is", re.IGNORECASE)
LEANS_BACK = re.compile(
    r"(It|Its|They|Their|This|That|These|Those|Such|He|His|She|Her|Both|Each of|Thus|Therefore|Too|Otherwise"
    r"|Instead|So)\b"
    r"|(Without|With|In|For|By|Because of|Despite) (it|them|this|that|these)\b"
)
MAIN_VERB = re.compile(r"\b(is|are|was|were|has|have|had|will|can|may|must|should)\b")
LONGEST_NAME = 5  # words
SHORT_CELL = 16  # words; a row of such cells means something only as a whole
LONGEST_FACT = 90  # words; an answer has room for little more
LONGEST_FACT_CHARACTERS = 750


@dataclass(frozen=True)
class Fact:
    """One sentence, or one row of figures. `before` is the sentence that its "it" or "this" points back to."""

    text: str
    hit: Hit
    position: int
    part: Part = "body"
    label: str = ""
    before: "Fact | None" = None
    kind: str = "prose"
    is_fragment: bool = False  # a definition with no subject of its own, such as "A fast disk."
    answer: str = field(default="", compare=False)  # the words in it that the reader took for the answer

    @property
    def title(self) -> str:
        return re.sub(r"^\d+(\.\d+)*\. ", "", PARENTHESIS.sub("", self.hit.passage.title)).strip()

    @property
    def is_prose(self) -> bool:
        return "\n" not in self.text and bool(re.search(r"""[.!?]["'”’)\]]*$""", self.text))

    @property
    def names_its_title(self) -> bool:
        return stems(self.title) <= stems(self.text)

    @property
    def needs_its_title(self) -> bool:
        """A section's title may name the subject of its sentences. A chapter's, or a question, only clutters."""
        is_name = 0 < len(self.title.split()) <= LONGEST_NAME and not self.title.endswith("?")
        return self.is_fragment or (
            not self.names_its_title and (is_name or (self.kind == "row" and self.title not in self.text))
        )

    @property
    def in_context(self) -> str:
        """The sentence with what is needed to understand it alone."""
        text = f"{self.before.shown} {self.shown}" if self.before else self.shown
        text = f"{self.label}: {text}" if self.label else text
        return (f"{self.title}: {text}" if self.title else text).replace("\n", "; ")

    @property
    def premise(self) -> str:
        """What a written sentence may draw on. The title counts only where the sentence has no subject."""
        borrows = self.is_fragment or self.before or self.kind == "row"
        return self.in_context if borrows else f"{self.label}: {self.shown}" if self.label else self.shown

    @property
    def shown(self) -> str:
        """The text on one line. A row leaves out column names that say nothing, such as "Definition"."""
        if self.kind != "row":
            return self.text
        blocks = self.hit.passage.blocks
        cells = (block.text if PLAIN_LABEL.fullmatch(block.label) else str(block) for block in blocks)
        return f"{'; '.join(cell.rstrip('.') for cell in cells)}."

    def citation(self) -> Citation:
        passage = self.hit.passage
        return Citation(self.hit.source, passage.heading, self.text, passage.text, passage.page)


def facts_of(hit: Hit) -> list[Fact]:
    blocks = hit.passage.blocks
    is_figures = all(block.kind == "cell" and len(block.text.split()) <= SHORT_CELL for block in blocks)
    is_figures = is_figures and not any(label.fullmatch(block.label) for block in blocks for label in PARTS.values())
    if is_figures and len(_pieces(hit.passage.text)) == 1:
        return [Fact(hit.passage.text, hit, 0, kind="row")]
    facts: list[Fact] = []
    for block in blocks:
        part: Part = next((name for name, label in PARTS.items() if label.fullmatch(block.label)), "body")
        label = "" if part not in ("body", "link") or PLAIN_LABEL.fullmatch(block.label) else block.label
        for number, text in enumerate(_sentences(block)):
            leans = (number > 0 and LEANS_BACK.match(text)) or (block.kind == "code" and facts)
            opens = part in ("body", "analogy") and not label and all(fact.part != part for fact in facts)
            is_fragment = opens and _is_fragment(text, hit.passage.title, block)
            facts.append(
                Fact(text, hit, len(facts), part, label, facts[-1] if leans else None, block.kind, is_fragment)
            )
    return facts


def _is_fragment(text: str, title: str, block: Block) -> bool:
    term = PARENTHESIS.sub("", title).strip()
    main_clause = re.split(r"[,;:(—]| (?:that|which|who|whose|where|when)\b", text)[0]
    if not term or term.endswith("?") or block.kind == "code" or MAIN_VERB.search(main_clause):
        return False
    if re.match(rf"(?i)(an? |the )?{re.escape(term)}", text):
        return False
    # In running text, only a short title over a noun phrase is a term and its definition.
    return block.kind == "cell" or bool(len(term.split()) <= 3 and re.match(r"(An?|The|One) ", text))


def _sentences(block: Block) -> list[str]:
    whole = [block.text] if block.kind == "code" else split_sentences(block.text)
    return [piece for sentence in whole for piece in _pieces(sentence)]


def _pieces(text: str) -> list[str]:
    """Cut a run-on text to fit an answer, at a line break or the end of a clause where there is one."""
    pieces = []
    while len(text.split()) > LONGEST_FACT or len(text) > LONGEST_FACT_CHARACTERS:
        fitting = re.match(rf"\s*(?:\S+\s*){{1,{LONGEST_FACT}}}", text[:LONGEST_FACT_CHARACTERS])
        head = fitting[0] if fitting else text[:LONGEST_FACT_CHARACTERS]
        breaks = (head.rfind(mark) + 1 for mark in ("\n", "; ", ", ", " "))
        cut = next((at for at in breaks if at > len(head) // 2), len(head))
        pieces.append(text[:cut].strip())
        text = text[cut:].strip()
    return [piece for piece in (*pieces, text) if piece]
