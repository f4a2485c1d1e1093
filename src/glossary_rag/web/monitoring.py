"""Prometheus metrics and the server's log lines."""

import json
import logging
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from glossary_rag.answer import Answer

SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60)

log = logging.getLogger(__name__)


class Monitor:
    def __init__(self, *, log_questions: bool) -> None:
        self.registry = CollectorRegistry()
        self._log_questions = log_questions
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "glossary_rag", "registry": self.registry}
        self.ready = Gauge("ready", "1 once the index and the models are loaded.", **ours)
        self.running = Gauge("questions_running", "Questions that are waiting or being answered.", **ours)
        self._requests = Counter("http_requests", "HTTP responses.", ["path", "status"], **ours)
        self._answers = Counter("answers", "Finished answers.", ["route", "writer"], **ours)
        self._unanswered = Counter("unanswered", "Questions that got no answer.", ["reason"], **ours)
        self._seconds = Histogram(
            "answer_seconds", "Time from a question to each stage.", ["route", "stage"], buckets=SECONDS, **ours
        )

    def request(self, request_id: str, method: str, path: str, status: int, seconds: float) -> None:
        """`path` is a route's name, never a client's own text, which would make a series for each request."""
        self._requests.labels(path, status).inc()
        routine = status < 400 and not path.startswith(("/api/", "/v1/", "/login"))
        level = logging.DEBUG if routine or path == "/readyz" else logging.INFO
        log.log(level, "request=%s %s %s status=%d seconds=%.3f", request_id, method, path, status, seconds)

    def answered(self, request_id: str, answer: Answer) -> None:
        self._answers.labels(answer.route, answer.writer).inc()
        for stage, seconds in answer.timings.items():
            self._seconds.labels(answer.route, stage).observe(seconds)
        timings = " ".join(f"{stage}={seconds:.3f}" for stage, seconds in answer.timings.items())
        asked = self._question(answer.question)
        log.info("request=%s route=%s writer=%s %s%s", request_id, answer.route, answer.writer, timings, asked)

    def unanswered(self, request_id: str, question: str, reason: str) -> None:
        self._unanswered.labels(reason).inc()
        log.info("request=%s unanswered=%s%s", request_id, reason, self._question(question))

    def _question(self, question: str) -> str:
        return f" question={json.dumps(question[:4000])}" if self._log_questions else ""
