"""The glossary tab: every titled entry, to browse and to search."""

import gradio as gr

from glossary_rag.errors import GlossaryError
from glossary_rag.retrieval.words import words
from glossary_rag.web.rendering import render
from glossary_rag.web.service import Service

MOST_SHOWN = 200
MOST_MATCHES = 15


def build(_page: gr.Blocks, tab: gr.Tab, service: Service) -> None:
    def entries(wanted: str) -> str:
        wanted = wanted.strip().casefold()[:200]
        try:
            service.require_ready()
            with service.assistant.resources.snapshot(allow_empty=True) as index:
                titled = sorted(index.entries(), key=lambda entry: entry.title.casefold())
                ids = [entry.id for entry in titled if wanted in entry.title.casefold()]
                ids = list(
                    dict.fromkeys(
                        [
                            *index.named([wanted]).get(wanted, []),
                            *ids,
                            *dict(index.matching(words(wanted), MOST_MATCHES)),
                        ]
                    )
                )
                found = index.passages(ids[:MOST_SHOWN])
        except GlossaryError as error:
            return render("notices.html", problems=[str(error)], done=[])
        return render("glossary.html", entries=found, total=len(ids), is_search=bool(wanted))

    box = gr.Textbox(label="Search the glossary", placeholder="A term, an alias, or words of its entry", max_lines=1)
    shown = gr.HTML(elem_id="glossary", apply_default_css=False)
    gr.on([tab.select, box.change], entries, box, shown, show_progress="hidden", trigger_mode="always_last")
