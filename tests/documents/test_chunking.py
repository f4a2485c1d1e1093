import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossary_rag.documents import plain
from glossary_rag.documents.chunking import chunk
from glossary_rag.documents.elements import Entry, Heading, Paragraph
from glossary_rag.documents.passage import Block
from glossary_rag.documents.sentences import split_sentences

WORDS = ["GPU", "rank.", "The", "e.g.", "14.4", "naïve", "数据并行。", "x" * 400, "a,b;c!", "🙂"]
texts = st.builds(
    lambda words, times: " ".join(words * times),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=12),
    st.sampled_from([1, 1, 5, 40]),
)
blocks = st.builds(Block, texts, st.sampled_from(["", "Analogy"]), st.sampled_from(["prose", "cell", "code"]))
elements = st.one_of(
    st.builds(Heading, texts, st.integers(1, 4)),
    st.builds(Paragraph, blocks),
    st.builds(Entry, texts, st.lists(blocks, max_size=3).map(tuple)),
)


def squeezed(texts):
    return "".join("".join(texts).split())


@given(st.lists(elements, max_size=6))
def test_no_text_is_lost_and_no_limit_overrun(embedder, document):
    passages = chunk(document, embedder)
    assert all(embedder.count_tokens(passage.searchable) <= embedder.token_limit for passage in passages)
    body = squeezed(block.text for passage in passages for block in passage.blocks)
    headings = {squeezed(heading) for passage in passages for heading in passage.headings}
    parts = [
        block.text
        for e in document
        for block in (e.blocks if isinstance(e, Entry) else [e.block] if isinstance(e, Paragraph) else [])
    ]
    titles = [e.text if isinstance(e, Heading) else e.title for e in document if not isinstance(e, Paragraph)]
    assert all(squeezed(part) in body for part in parts)
    assert not Counter(squeezed(parts)) - Counter(body)
    assert all(squeezed(title) in headings or squeezed(title) in body for title in titles)


@pytest.mark.parametrize("separator", [" ", ""])
def test_a_line_of_a_megabyte(embedder, separator):
    chance = random.Random(1)
    line = separator.join(chance.choices(["node", "rank", "Bandwidth,", "450", "link"], k=200_000))
    passages = chunk(plain.read_text(line), embedder)
    assert len(line) > 10**6 * 0.95
    assert squeezed(passage.text for passage in passages) == squeezed(line)
    assert max(embedder.count_tokens(passage.searchable) for passage in passages) <= embedder.token_limit


def test_sentences_do_not_break_at_abbreviations_or_decimals():
    sentences = ["Dr. Who uses e.g. 14.4 TB/s in the U.S. today.", "Costs are in P.", "vLLM serves it!"]
    assert split_sentences(" ".join(sentences)) == sentences
