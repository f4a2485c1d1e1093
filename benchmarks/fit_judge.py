"""Fit the weights of the answerability judge. Prints BIAS and WEIGHTS for grounding/judge.py."""

import argparse
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from glossary_rag import Assistant, load_settings
from glossary_rag.evaluation.questions import read_questions
from glossary_rag.evaluation.runner import answer_question
from glossary_rag.evaluation.scoring import judge
from glossary_rag.grounding.judge import signs

# Most of such a file is unanswerable, which is not how people ask, so each of its questions counts for less.
MOSTLY_UNANSWERABLE, ITS_WEIGHT = 0.4, 0.4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", metavar="QUESTIONS=INDEX")
    seen: list[dict[str, float]] = []
    rows, right, weights = [], [], []

    def always_answer(*arguments: Any) -> bool:
        seen.append(signs(*arguments))
        return True

    for file, _, index in (pair.partition("=") for pair in parser.parse_args().pairs):
        assistant, questions = Assistant(load_settings(index=index, writer="quoted")), read_questions(Path(file))
        is_hard = np.mean([bool(question.decline) for question in questions]) > MOSTLY_UNANSWERABLE
        for question in (question for question in questions if not question.history):
            with patch("glossary_rag.grounding.judge.is_answered", always_answer):
                outcome = judge(question, answer_question(assistant, question))
            if seen:
                rows.append(seen.pop())
                right.append(outcome.verdict == "right")
                weights.append(ITS_WEIGHT if is_hard else 1.0)
    table = np.array([list(row.values()) for row in rows], dtype=float)
    spread = table.std(axis=0) + 1e-9
    fitted = LogisticRegression(C=0.5).fit(table / spread, right, weights)
    print(f"BIAS = {fitted.intercept_[0]:.2f}")
    print("WEIGHTS =", dict(zip(rows[0], (fitted.coef_[0] / spread).round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
