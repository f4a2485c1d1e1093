"""A server of its own on loopback: 16 clients at once while its index changes, then memory over 300 questions."""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from glossary_rag.evaluation.questions import read_questions
from glossary_rag.evaluation.summary import percentile

COMMAND = [sys.executable, "-m", "glossary_rag"]
FILES = [Path(__file__).parent / "questions" / f"documents-{number}.jsonl" for number in (1, 2, 3)]
QUESTIONS = [each.question for file in FILES for each in read_questions(file) if not each.history]
CLIENTS, ASKED, IN_A_ROW = 16, 200, 300


def ask(client: httpx.Client, number: int) -> tuple[str, float]:
    """Two in five are calculated, and one in ten leaves after the first event."""
    is_calculated, leaves = number % 5 < 2, number % 10 == 9
    question = f"What is P for {number + 1}B in int8?" if is_calculated else QUESTIONS[number]
    began = time.perf_counter()
    with client.stream("POST", "/api/ask", json={"question": question, "stream": leaves}) as response:
        if response.status_code == 503:
            time.sleep(float(response.headers["retry-after"]))
            return "busy", 0
        if leaves:
            return "left", 0
        response.read()
    answer = response.raise_for_status().json()
    assert answer["question"] == question
    assert not is_calculated or f"{number + 1} GB" in answer["answer"]
    return "calculated" if is_calculated else "answered", time.perf_counter() - began


def update_index(folder: Path) -> None:
    (folder / "new.md").write_text("# Zorbl\n\nZorbl is the name of our tape robot.")
    subprocess.run([*COMMAND, "index", folder / "new.md", "--index", folder / "index"], check=True, capture_output=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*COMMAND, "serve", "--port", "0", "--index", folder / "index"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        try:
            url, memory = server.stdout.readline().split()[-1], psutil.Process(server.pid).memory_info
            client = httpx.Client(base_url=url, timeout=120, trust_env=False)
            with ThreadPoolExecutor(CLIENTS) as pool, ThreadPoolExecutor(1) as other:
                update = other.submit(update_index, folder)
                results = list(pool.map(lambda number: ask(client, number), range(ASKED)))
                print("the index was updated under load:", update.done())
                update.result()
            print(dict(Counter(kind for kind, _ in results)))
            for kind in ("calculated", "answered"):
                print(f"{kind}: P95 {percentile([seconds for each, seconds in results if each == kind], 95):.3f} s")
            assert "tape robot" in client.post("/api/ask", json={"question": "What is Zorbl?"}).json()["answer"]
            for number, question in enumerate(random.Random(0).sample(QUESTIONS, IN_A_ROW), 1):
                client.post("/api/ask", json={"question": question}).raise_for_status()
                if number % 50 == 0:
                    print(f"after {number} more questions: {memory().rss / 1e9:.2f} GB", flush=True)
        finally:
            server.terminate()
            print("exit status", server.wait(120))


if __name__ == "__main__":
    main()
