"""One run as a table, as JSON, as a spreadsheet and as a page."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass

import jinja2

from glossary_rag.evaluation.scoring import Outcome
from glossary_rag.evaluation.summary import Summary, summarize

FORMAT = 1
VERDICT_COLUMNS = ["scored", "right", "wrong", "declined", "failed"]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("glossary_rag.evaluation"), autoescape=True, undefined=jinja2.StrictUndefined
)


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[object]]


def headline(summary: Summary) -> str:
    total = summary.total
    score = (
        f"{total.percent_right:.1f}% right and {total.percent_wrong:.1f}% wrong of {total.scored} scored"
        if total.scored
        else "None carries expectations, so none is scored"
    )
    asked = f"{summary.questions} question{'s' * (summary.questions != 1)}"
    return f"{asked}. {score}." + (f" {summary.failed} failed." if summary.failed else "")


def tables(summary: Summary) -> list[Table]:
    kinds = [*summary.by_kind.items(), *[("total", summary.total)] * (len(summary.by_kind) > 1)]
    writers: list[list[object]] = [
        [writer, count, *(astuple(summary.by_writer[writer])[:3] if writer in summary.by_writer else [0] * 3)]
        for writer, count in summary.writers.items()
    ]
    search = [astuple(summary.retrieval)] if summary.retrieval else []
    latency = {route: astuple(seconds) for route, seconds in summary.latency.items()}
    candidates = [
        Table(["kind", *VERDICT_COLUMNS], [[kind, *astuple(tally)] for kind, tally in kinds]),
        Table(["written by", "answers", *VERDICT_COLUMNS[:3]], writers),
        Table(
            ["retrieval", "questions", "recall@1", "recall@3", "recall@5", "MRR"],
            [["passages", count, *(f"{score:.3f}" for score in scores)] for count, *scores in search],
        ),
        Table(
            ["seconds", "answers", "P50", "P90", "P95", "max"],
            [[route, count, *(f"{s:.3f}" for s in times)] for route, (count, *times) in latency.items()],
        ),
    ]
    return [table for table in candidates if table.rows]


def as_text(outcomes: Sequence[Outcome], *, misses: bool = False) -> str:
    summary = summarize(outcomes)
    listed = [
        f"{o.question.id}: {o.reason}\n  Q: {o.question.question}\n  A: {o.answer['answer']}"
        if o.reason
        else f"{o.question.id}\n  Q: {o.question.question}\n  A: {o.answer['answer']}"
        for o in outcomes
        if (misses and o.is_miss) or not o.question.has_expectations
    ]
    return "\n\n".join([*listed, *map(_aligned, tables(summary)), headline(summary)])


def as_json(outcomes: Sequence[Outcome]) -> str:
    summary = summarize(outcomes)
    scored = summary.total.scored > 0
    report = {
        "format": FORMAT,
        "percent_right": summary.total.percent_right if scored else None,
        "percent_wrong": summary.total.percent_wrong if scored else None,
        **asdict(summary),
        "results": [_row(outcome) for outcome in outcomes],
    }
    return json.dumps(report, indent=2)


def as_csv(outcomes: Sequence[Outcome]) -> str:
    rows = [_row(outcome) for outcome in outcomes]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows([_inert(cell) for cell in row.values()] for row in rows)
    return "\ufeff" + text.getvalue()  # without the mark, Excel does not read it as UTF-8


def as_html(outcomes: Sequence[Outcome], title: str, *, whole_page: bool = True) -> str:
    summary = summarize(outcomes)
    return _TEMPLATES.get_template("page.html" if whole_page else "report.html").render(
        title=title, headline=headline(summary), tables=tables(summary), outcomes=outcomes
    )


def _aligned(table: Table) -> str:
    rows = [table.columns, *([str(cell) for cell in row] for row in table.rows)]
    width = max(12, *(len(row[0]) for row in rows))
    return "\n".join(row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in rows)


def _row(outcome: Outcome) -> dict[str, object]:
    question, answer = outcome.question, outcome.answer
    return {
        "id": question.id,
        "kind": question.kind,
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "question": question.question,
        "answer": answer["answer"],
        "route": answer["route"],
        "writer": answer["writer"],
        "rank": outcome.rank,
        "seconds": answer["timings"].get("total"),
    }


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
