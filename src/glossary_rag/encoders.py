"""Small encoder models that score a pair of texts: the reranker, the reader and the entailment check."""

import re
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from glossary_rag.device import choose_device
from glossary_rag.hub import loading, model_folder
from glossary_rag.settings import Settings

MAX_TOKENS = 512
LONGEST_SPAN = 30  # tokens
PREFIXES = ("", "re", "un", "de", "pre", "mis", "non", "over", "under")
SUFFIXES = ("", "s", "es", "d", "ed", "ing", "en", "er", "ly", "ness", "able")
DOUBLED = re.compile(r"([^aeio][aeiou])(.)\2$")  # as in "running", but not in "trainning"


class _PairEncoder:
    """Loaded on first use, and safe across threads."""

    name: str
    head = "AutoModelForSequenceClassification"
    int8 = False  # on the CPU

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._turn = threading.Lock()

    def _run(self, first: str, second: str) -> tuple[Any, Any]:
        """One pair at a time: padding costs as much as batching saves, and int8 scales would mix."""
        import torch

        with self._turn, torch.inference_mode():
            tokens = self._tokenizer(
                first, second, truncation=True, max_length=MAX_TOKENS, split_special_tokens=True, return_tensors="pt"
            )
            return tokens, self._model(**tokens.to(self._model.device))

    @cached_property
    def _tokenizer(self) -> Any:
        folder = model_folder(self.name)
        with loading():
            from transformers import AutoTokenizer

            return AutoTokenizer.from_pretrained(folder)

    @cached_property
    def _model(self) -> Any:
        device = choose_device(self._settings)
        with loading():
            import torch
            import transformers

            model = getattr(transformers, self.head).from_pretrained(model_folder(self.name), dtype=torch.float32)
            if self.int8 and device == "cpu" and torch.backends.quantized.engine in ("x86", "fbgemm"):
                layers = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
                torch.ao.quantization.quantize_dynamic(model, layers, inplace=True)
            return model.to(device).eval()


class Reranker(_PairEncoder):
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    int8 = True

    def relevance(self, question: str, text: str) -> float:
        """From about -11 (unrelated) to 11."""
        return float(self._run(question, text)[1].logits[0, 0])

    def is_english(self, word: str) -> bool:
        """The model's vocabulary holds the commonest 20,000 or so English words, and serves as a dictionary."""
        roots = {word.removeprefix(prefix).removesuffix(suffix) for prefix in PREFIXES for suffix in SUFFIXES}
        roots |= {variant for root in roots - {word} for variant in (f"{root}e", DOUBLED.sub(r"\1\2", root))}
        return any(
            root in self._vocabulary for root in roots if root == word or len(root) > 2 + (not word.endswith("ing"))
        )

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset((model_folder(self.name) / "vocab.txt").read_text("utf-8").split())


@dataclass(frozen=True)
class Span:
    """The likeliest answer in a text. `margin` is the log-odds of it against there being none."""

    start: int
    end: int
    margin: float


class Reader(_PairEncoder):
    name = "deepset/tinyroberta-squad2"
    head = "AutoModelForQuestionAnswering"

    def find(self, question: str, text: str) -> Span:
        tokens, output = self._run(question, text)
        starts, ends = output.start_logits[0], output.end_logits[0]
        inside = [at for at, part in enumerate(tokens.sequence_ids()) if part == 1]
        scores = starts[inside, None] + ends[None, inside]
        allowed = scores.new_ones(scores.shape).triu().tril(LONGEST_SPAN).bool()
        first, last = divmod(int(scores.masked_fill(~allowed, -1e4).argmax()), len(inside))
        margin = float(scores[first, last] - starts[0] - ends[0])
        return Span(tokens.token_to_chars(inside[first]).start, tokens.token_to_chars(inside[last]).end, margin)


@dataclass(frozen=True)
class Inference:
    """Probabilities. What is left of 1 is the chance that the premise says nothing on the claim."""

    entailed: float
    contradicted: float


class Entailment(_PairEncoder):
    name = "cross-encoder/nli-deberta-v3-xsmall"

    def infer(self, premise: str, claim: str) -> Inference:
        chances = self._run(premise, claim)[1].logits[0].softmax(0)
        labels = self._model.config.label2id
        return Inference(float(chances[labels["entailment"]]), float(chances[labels["contradiction"]]))


class Encoders:
    def __init__(self, settings: Settings) -> None:
        self.reranker = Reranker(settings)
        self.reader = Reader(settings)
        self.entailment = Entailment(settings)

    def warm_up(self) -> None:
        self.reranker.relevance("warm", "up")
        self.reader.find("warm", "up")
        self.entailment.infer("warm", "up")
