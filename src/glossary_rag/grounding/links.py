"""The passage that explains a computed hop between two ranks."""

import re

from glossary_rag.answer import Calculation
from glossary_rag.grounding.facts import Fact, facts_of
from glossary_rag.grounding.figures import figures
from glossary_rag.retrieval.index import Snapshot
from glossary_rag.retrieval.search import Hit
from glossary_rag.retrieval.words import content_words, stems

PASSAGES = 8


def explain_link(calculation: Calculation, index: Snapshot) -> Fact | None:
    """A sentence on the hop's link whose figures agree with the calculation. By keywords alone, to stay quick."""
    results = {result.name: result for result in calculation.results}
    if calculation.tool != "ranks" or "link" not in results:
        return None
    link, computed = results["link"].text, set(figures(" , ".join(result.text for result in calculation.results)))
    wanted = f"{link} {'inside' if results['same_node'].value else 'between'} node GPU {results['bandwidth'].text}"
    scores = dict(index.matching(content_words(wanted), PASSAGES))
    hits = [Hit(found.id, found.source, found.passage, scores[found.id]) for found in index.passages(scores)]
    fitting = [
        fact
        for hit in hits
        for fact in facts_of(hit)
        # A sentence about particular ranks may assume another size of node.
        if fact.is_prose and stems(link) <= stems(fact.text) and not re.search(r"(?i)\branks? \d", fact.text)
        if set(figures(fact.text)) <= computed and len(fact.text.split()) <= 40
    ]
    return max(fitting, key=lambda fact: (len(stems(wanted) & stems(fact.text)), -len(fact.text)), default=None)
