"""The calculator's speed, and how the model's own tool calls do with the reader switched off."""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from glossary_rag import Assistant
from glossary_rag.evaluation.questions import read_questions
from glossary_rag.evaluation.runner import answer_question
from glossary_rag.evaluation.scoring import judge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    assistant = Assistant()
    assistant.warm_up()
    questions = read_questions(parser.parse_args().questions)
    records = [answer_question(assistant, question) for question in questions]
    computed = [
        (question, record) for question, record in zip(questions, records, strict=True) if record["calculations"]
    ]
    times = [1000 * record["timings"]["total"] for _, record in computed]
    print(f"{len(times)} calculated answers: median {median(times):.1f} ms, slowest {max(times):.1f} ms")

    starts = []
    for _ in range(9):
        began = time.perf_counter()
        command = [sys.executable, "-m", "glossary_rag", "calc", "How long does 2P take for 70B?"]
        subprocess.run(command, check=True, capture_output=True)
        starts.append(time.perf_counter() - began)
    print(f"glossary-rag calc, start to finish: median {median(starts):.2f} s")

    with (
        patch("glossary_rag.routing.by_reader", return_value=[]),
        patch("glossary_rag.routing.is_doubtful", return_value=True),
    ):
        verdicts = [judge(question, answer_question(assistant, question)).verdict for question, _ in computed]
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ("right", "declined", "wrong", "failed"))
    print(f"with the reader off, of {len(verdicts)}: {counts}")


if __name__ == "__main__":
    main()
