"""Stage timings, the model's rates and memory, and the ratio to another system's answer file."""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from glossary_rag import Assistant, load_settings
from glossary_rag.cli.doctor import peak_memory
from glossary_rag.evaluation.questions import DEFAULT_FILE, read_questions
from glossary_rag.evaluation.runner import Record, answer_question
from glossary_rag.evaluation.scoring import judge
from glossary_rag.llm.protocol import LanguageModel, Message
from glossary_rag.paths import corpus_folder

PREFILL_WORDS = 200
DECODE_TOKENS = 64


def model_rates(model: LanguageModel) -> str:
    """Without drafts, and with prompts that no cache has seen."""
    words = (corpus_folder() / "machine-learning.md").read_text("utf-8").split()
    prefill, decode = [], []
    for start in range(0, 5 * PREFILL_WORDS, PREFILL_WORDS):
        text = " ".join(words[start : start + PREFILL_WORDS])
        began = time.perf_counter()
        reply = model.stream([Message("user", f"{text}\nWrite an essay on this.")], max_tokens=DECODE_TOKENS)
        times = [time.perf_counter() for _ in reply]
        prefill.append(len(model.tokenizer.split(text)[0]) / (times[0] - began))
        decode.append((len(times) - 1) / (times[-1] - times[0]))
    return f"prefill {median(prefill):.0f} tokens/s, decode {median(decode):.0f} tokens/s"


def report(name: str, records: Sequence[Record], stage: str, peer: dict[str, float]) -> None:
    if not records:
        return
    times = sorted(record["timings"][stage] for record in records)
    line = f"{name:28} n={len(times):3}  median {median(times):.3f} s  P95 {times[int(0.95 * len(times))]:.3f} s"
    if peer:
        theirs = median(peer[record["id"]] for record in records)
        line += f"  peer {theirs:.2f} s  {theirs / median(times):.1f}×"
    print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="?", type=Path, default=DEFAULT_FILE)
    parser.add_argument("--index")
    parser.add_argument("--peer", type=Path, help="JSONL with the same ids, each with timings.total")
    parser.add_argument("--out", type=Path, help="write the answers here")
    args = parser.parse_args()
    questions = read_questions(args.questions)
    lines = args.peer.read_text("utf-8").splitlines() if args.peer else []
    peer = {record["id"]: record["timings"]["total"] for record in map(json.loads, lines)}

    assistant = Assistant(load_settings(index=args.index))
    assistant.warm_up()
    records = [answer_question(assistant, question) for question in questions]
    if args.out:
        args.out.write_text("".join(json.dumps(record) + "\n" for record in records))

    documents = [record for record in records if record["route"] == "documents"]
    report("from the documents", documents, "total", peer)
    report("  where the model wrote", [each for each in documents if each["writer"] != "quoted"], "total", peer)
    report("  evidence on screen", documents, "evidence", peer)
    report("declined", [record for record in records if record["route"] == "abstain"], "total", peer)
    report("calculated", [record for record in records if record["route"] == "calculator"], "total", peer)
    stages = {
        "search": ("", "evidence"),
        "rerank and judge": ("evidence", "judged"),
        "write and check": ("judged", "total"),
    }
    for name, (start, end) in stages.items():
        spent = [record["timings"][end] - record["timings"].get(start, 0) for record in documents]
        print(f"{name:28} mean {sum(spent) / len(spent):.3f} s")
    verdicts = [judge(question, record).verdict for question, record in zip(questions, records, strict=True)]
    print(f"right {verdicts.count('right')}, wrong {verdicts.count('wrong')} of {len(verdicts)}")
    print(f"peak memory {peak_memory() / 1e9:.2f} GB")
    model = assistant.resources.loaded_model
    if model and model.info.backend != "remote":
        print(model.info.name, model_rates(model))


if __name__ == "__main__":
    main()
