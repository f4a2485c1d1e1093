from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glossary_rag import InputError
from glossary_rag.calculator import load_catalog, summarize
from glossary_rag.calculator.calls import Call
from glossary_rag.evaluation.questions import read_questions
from glossary_rag.evaluation.scoring import judge
from glossary_rag.routing import by_reader

BATCHES = sorted((Path(__file__).parents[2] / "benchmarks" / "questions").glob("calculator-[0-9]*.jsonl"))


def converse(*questions):
    """The last question's calculations."""
    calculations = []
    for question in questions:
        calculations = by_reader(question, [Call(each.tool, each.inputs) for each in calculations], load_catalog())
    return calculations


@pytest.mark.parametrize(
    "size", ["70b", "70 B", "seventy billion", "7e10", "70bn params", "70,000,000,000 parameters", "0.07T"]
)
def test_spellings_of_a_size(size):
    assert converse(f"what is P for {size}")[0].inputs["parameters"] == 70e9


@pytest.mark.parametrize(
    "link", ["100 gigabit Ethernet", "100Gb/s", "100 gbps", "100GbE", "12.5 GB/s", "12.5 GBps", "EDR"]
)
def test_spellings_of_a_link(link):
    assert "9.6 s" in summarize(converse(f"how long does 2P take over {link}"))


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["Our 3 interns have 2 weeks. The model is 13B. How much does each GPU send with zero3?"], "78 GB"),
        (["six boxes four gpus each world size"], "world size is 24"),
        (["DDP vs ZeRO-3 traffic for 10B"], "1.5× as much with ZeRO-3"),
        (["DDP vs ZeRO-3"], "DDP: 120 GB"),
        (["NVLink vs InfiniBand for 2P of 70B"], "9× as much with InfiniBand"),
        (["P, 2P and 3P for 30B"], "180 GB"),
        (["how much memory does a 7B model need?"], "112 GB"),
        (["512 gibibytes in GB"], "549.8 GB"),
        (["2P for 13B over NVLink, how long?", "make it 70B", "and over InfiniBand?"], "5.6 s"),
        (["ZeRO-3 memory per GPU for 16B on 8 GPUs", "double the GPUs"], "16 GB"),
        (["P for 13B in fp32", "What is P for a 7B model?"], "P is 14 GB"),
        (["A 10B checkpoint goes to a disk at 7 GB/s. How many seconds?"], "20 s"),
        (["The example model's checkpoint takes how long at 5 GB/s?"], "84 s"),
        (["We checkpoint a 10B model every hour. How big is P?"], "P is 20 GB"),
        (["How many 80 GB cards hold the training state of 10B?", "ours are 16 GB"], "10 cards"),
        (["How long is 2P for 9B over InfiniBand?", "and if it doesn't leave the node?"], "0.08 s"),
        (["P for 9B if each parameter takes one byte"], "P is 9 GB"),
        (["How many cards hold the training state of 10B?", "and if the cards were 20 GB?"], "8 cards"),
        (["Three of our nodes make a world size of 3, yeah?"], "world size is 24"),
        (["Why can't one card train a 10B model?"], "160 GB"),
        (["If a node housed 6 GPUs, where is rank 13?"], "node 2"),
    ],
)
def test_questions(questions, expected):
    assert expected in summarize(converse(*questions))


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("Which node is rank 40 on with a world size of 32?", "no rank 40"),
        ("How long does 2P take at 0 GB/s?", "above 0"),
        ("How long does 2P take at minus 5 GB/s?", "above 0"),
        ("P for -7B?", "above 0"),
        ("P for 1e999 parameters", "too large"),
        ("How long to train a 70B model on 64 GPUs?", "training tokens"),
        ("How often should we checkpoint the example model on 512 GPUs?", "missing"),
        ("How many GB/s do I need to all-reduce a 7B model in time?", "time"),
        ("How long does 2P take for 7B if the bandwidth is 25?", "What does 25 measure"),
    ],
)
def test_an_impossible_or_missing_input_gets_a_question(question, cause):
    with pytest.raises(InputError, match=cause):
        converse(question)


@pytest.mark.parametrize(
    "question",
    [
        "How much memory has a DGX B200?",
        "What is P?",
        "Why write 2P instead of 120 GB?",
        "What learning rate suits a 30B model?",
        "What is ZeRO-3?",
        "In the checkpoint example, who loses work?",
        "What goes wrong in the checkpoint example?",
        "Who ranked 3 in the league in 1998?",
    ],
)
def test_a_number_does_not_make_a_calculation(question):
    assert converse(question) == []
    assert converse("P for 7B", question) == []


WORDS = (
    "how long many GB memory fit P 2P 70B 0 1 8 1e999 -3 GPUs nodes per rank and vs ZeRO-3 HSDP fp32 50 GB/s 2 "
    "hours % ? train tokens cache checkpoint MTBF H100 __import__('os')"
)


@settings(max_examples=400)
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join), min_size=1, max_size=2))
def test_any_words_give_an_answer_a_question_or_nothing(questions):
    try:
        calculations = converse(*questions)
    except InputError:
        return
    assert not calculations or summarize(calculations).endswith(".")


@pytest.mark.parametrize("batch", BATCHES, ids=lambda path: path.stem)
def test_the_development_batches_stay_right(batch):
    verdicts = []
    for question in read_questions(batch):
        try:
            calculations = converse(*question.history, question.question)
            answer = (
                {"route": "calculator", "answer": summarize(calculations)} if calculations else {"route": "abstain"}
            )
        except InputError:
            answer = {"route": "clarify"}
        verdicts.append(judge(question, answer).verdict)
    assert verdicts.count("right") >= 0.97 * len(verdicts)
