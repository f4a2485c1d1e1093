"""What every language-model back end provides."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


def conversation(instruction: str, examples: Sequence[tuple[str, str]], request: str) -> list[Message]:
    """A prompt in which all but the last message is fixed, so that its keys and values can be reused."""
    shown = (turn for asked, reply in examples for turn in (Message("user", asked), Message("assistant", reply)))
    return [Message("system", instruction), *shown, Message("user", request)]


@dataclass(frozen=True)
class ModelInfo:
    name: str
    backend: Literal["onnx", "torch", "remote"]
    device: str
    precision: str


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
