"""Concurrent replies, through transformers' continuous batching."""

import atexit
import queue
import threading
import uuid
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig

PAGE_TOKENS = 64
BATCH_TOKENS = 512  # in one step; it bounds the memory for activations and logits
MOST_AT_ONCE = 16
FEWEST_PAGES = 32


class Batcher:
    """Starts with the first request, so that a lone user never pays for its cache."""

    def __init__(self, model: Any, max_bytes: int) -> None:
        config = model.config.get_text_config()
        head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        token_bytes = 2 * config.num_hidden_layers * heads * head_size * model.dtype.itemsize
        self.served = 0
        self._model = model
        self._pages = max(FEWEST_PAGES, max_bytes // (token_bytes * PAGE_TOKENS))
        self._manager: Any = None
        self._waiting: dict[str, queue.SimpleQueue[Any]] = {}
        self._lock = threading.Lock()

    def generate(self, prompt: list[int], max_tokens: int, stops: Sequence[int]) -> Generator[int, None, None]:
        request, manager = uuid.uuid4().hex, self._running_manager()
        outputs = self._waiting[request] = queue.SimpleQueue()
        self.served += 1
        finished, given = False, 0
        try:
            manager.add_request(prompt, request, max_tokens, streaming=True, eos_token_id=list(stops))
            while not finished:
                try:
                    output = outputs.get(timeout=1)
                except queue.Empty:
                    if manager.is_running():
                        continue
                    raise RuntimeError("the batch stopped") from None
                if output.error:
                    raise RuntimeError(output.error)
                tokens, finished = output.generated_tokens[given:], output.is_finished()
                given += len(tokens)
                yield from (token for token in tokens if token not in stops)
        finally:
            del self._waiting[request]
            if not finished:
                manager.cancel_request(request)

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock, self._manager.pause() if self._manager and self._manager.is_running() else nullcontext():
            yield

    def _running_manager(self) -> Any:
        with self._lock:
            if not self._manager or not self._manager.is_running():
                batches = ContinuousBatchingConfig(
                    page_size=PAGE_TOKENS,
                    num_blocks=self._pages,
                    max_batch_tokens=BATCH_TOKENS,
                    max_requests_per_batch=MOST_AT_ONCE,
                    # Lone requests share this model, so its attention and its code must stay as they are.
                    auto_switch_to_flash=False,
                    use_cuda_graph=False,
                    use_async_batching=False,
                )
                greedy = GenerationConfig(do_sample=False, eos_token_id=-1)
                self._manager = self._model.init_continuous_batching(greedy, batches)
                started = threading.Event()
                threading.Thread(target=self._deliver, args=(self._manager, started), daemon=True).start()
                started.wait()
            return self._manager

    def _deliver(self, manager: Any, started: threading.Event) -> None:
        # Started from here, the manager's own thread is a daemon too, and can't keep the process alive.
        try:
            with torch.inference_mode():
                manager.start()
            atexit.register(manager.stop, hard_stop=True)
        finally:
            started.set()
        for output in manager:
            if waiting := self._waiting.get(output.request_id):
                waiting.put(output)
