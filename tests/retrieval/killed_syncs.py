"""Kill `sync` at seeded lines of its code, and print what the index then holds. Usage: FOLDER KILLS

A program of its own, with one thread, because it forks after loading the real embedder.
"""

import json
import os
import random
import shutil
import signal
import sys
from pathlib import Path

from glossary_rag import Settings
from glossary_rag.retrieval.embedder import Embedder
from glossary_rag.retrieval.index import Index
from glossary_rag.retrieval.sync import sync

WATCHED = ("sync.py", "store.py", "vectors.py")


def sync_until(index, last_line):
    """Return how many lines ran, unless the process is killed at the last one."""
    lines = 0

    def trace(frame, event, _):
        nonlocal lines
        if not frame.f_code.co_filename.endswith(WATCHED) or frame.f_code.co_name.startswith("<"):
            return None
        lines += event == "line"
        if lines == last_line:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    sync(index, embedder)
    sys.settrace(None)
    return lines


def contents(index):
    with Index(index, embedder).snapshot() as snapshot:
        found = snapshot.nearest(embedder.embed_queries(["note"])[0], 100)
        assert len(found) == snapshot.count == len(snapshot.matching(["note"], 100))
        return sorted(stored.passage.text for stored in snapshot.passages(dict(found)))


folder, kills = Path(sys.argv[1]), int(sys.argv[2])
embedder = Embedder(Settings().embedder)
(documents := folder / "documents").mkdir()
for name in "abc":
    (documents / f"{name}.md").write_text(f"An old note on {name}.")
sync(folder / "old", embedder, [documents])
(documents / "a.md").unlink()
for name in "bd":
    (documents / f"{name}.md").write_text(f"A new note on {name}.")
total = sync_until(shutil.copytree(folder / "old", folder / "new"), -1)
runs = []
for moment in [*random.Random(0).sample(range(total // 3, total), kills - 1), total]:
    index = shutil.copytree(folder / "old", folder / str(moment))
    if not (child := os.fork()):
        sync_until(index, moment)
        os._exit(0)
    killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
    runs.append(
        {"killed": killed, "held": contents(index), "embedded": sync(index, embedder).embedded, "then": contents(index)}
    )
print(json.dumps({"old": contents(folder / "old"), "new": contents(folder / "new"), "runs": runs}))
