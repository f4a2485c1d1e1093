"""What every language-model back end provides."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class ModelInfo:
    name: str
    backend: Literal["onnx", "torch", "remote"]
    device: str
    precision: str
    concurrency: int = 1  # how many replies it writes at once


class LanguageModel(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def stream(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        draft: str = "",
        schema: Mapping[str, Any] | None = None,
    ) -> Generator[str, None, None]:
        """Yield the greedy reply in pieces; closing the generator stops the work.

        `draft` is text that the reply is likely to copy from: it changes the speed, never the reply.
        With `schema`, the reply is JSON that fits it. Control tokens in messages are only text.
        Safe to call from several threads. Raises ModelError.
        """
        ...
