"""The evaluation tab: run a question file, and read or download the report."""

import json
from collections.abc import Iterator
from pathlib import Path

import gradio as gr

from glossary_rag.errors import GlossaryError, InputError
from glossary_rag.evaluation import report
from glossary_rag.evaluation.questions import DEFAULT_FILE, read_questions
from glossary_rag.evaluation.runner import answer_question
from glossary_rag.evaluation.scoring import Outcome, judge
from glossary_rag.web.rendering import data_url, render
from glossary_rag.web.service import Service

MOST_QUESTIONS = 1000


def build(_page: gr.Blocks, _tab: gr.Tab, service: Service) -> None:
    def evaluate(upload: str | None) -> Iterator[str]:
        path = Path(upload) if upload else DEFAULT_FILE
        outcomes: list[Outcome] = []
        try:
            questions = read_questions(path)
            if len(questions) > MOST_QUESTIONS:
                raise InputError(f"The page runs up to {MOST_QUESTIONS:,} questions. Use: glossary-rag eval FILE")
            for question in questions:
                yield render("progress.html", done=len(outcomes), total=len(questions))
                service.require_ready()
                outcomes.append(judge(question, answer_question(service.assistant, question)))
        except GlossaryError as error:
            yield render("notices.html", problems=[str(error).replace(f"{path.parent}/", "")], done=[])
            return
        downloads = {
            "report.html": data_url(report.as_html(outcomes, path.name), "text/html"),
            "report.json": data_url(report.as_json(outcomes), "application/json"),
            "report.csv": data_url(report.as_csv(outcomes), "text/csv"),
            "answers.jsonl": data_url("".join(json.dumps(each.answer) + "\n" for each in outcomes), "text/plain"),
        }
        yield render("downloads.html", downloads=downloads) + report.as_html(outcomes, path.name, whole_page=False)

    with gr.Row():
        file = gr.File(label="Question file", height=150, elem_id="questions")
        with gr.Column():
            hint = "JSONL, YAML, CSV, or one question a line. With no file, it runs the glossary's own questions."
            gr.HTML(render("hint.html", text=hint), apply_default_css=False)
            run, stop = gr.Button("Run evaluation", variant="primary"), gr.Button("Stop evaluation")
    shown = gr.HTML(elem_id="evaluation", apply_default_css=False)
    running = run.click(evaluate, file, shown, show_progress="hidden", concurrency_limit=1)
    stop.click(lambda: "", outputs=shown, cancels=running, show_progress="hidden")
