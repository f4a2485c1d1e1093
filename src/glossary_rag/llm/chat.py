"""Turning messages into a model's tokens, and its tokens back into text."""

import threading
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from glossary_rag.errors import ModelError
from glossary_rag.llm.failures import first_line
from glossary_rag.llm.prefixes import common_length
from glossary_rag.llm.protocol import Message

# Far more than any prompt of ours needs; it bounds the KV cache of one reply.
MAX_CONTEXT = 8192
# No text averages this many characters a token, so a longer prompt is refused without being read.
MAX_CHARACTERS = 32 * MAX_CONTEXT


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    fixed: int  # how many of them come before the last message, and so are likely to come again


class ChatTokenizer:
    def __init__(self, folder: Path) -> None:
        config = AutoConfig.from_pretrained(folder).get_text_config()
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        if not self._tokenizer.chat_template:
            raise ValueError("it has no chat template")
        self._lock = threading.Lock()  # applying the template changes the tokenizer's state
        self._backend: Tokenizer = self._tokenizer.backend_tokenizer
        self.vocabulary: int = config.vocab_size
        self.context: int = min(getattr(config, "max_position_embeddings", MAX_CONTEXT), MAX_CONTEXT)
        named = (folder / "generation_config.json").exists()
        ends = (GenerationConfig.from_pretrained(folder) if named else config).eos_token_id
        ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self.stops: list[int] = [token for token in dict.fromkeys(ends) if token is not None]

    def prompt(self, messages: Sequence[Message], max_tokens: int) -> Prompt:
        """Raises ModelError if the messages and the reply can't both fit the context."""
        fix = "Shorten the question or the conversation."
        if not messages:
            raise ModelError("The prompt is empty. Give at least one message.")
        if sum(len(message.content) for message in messages) > MAX_CHARACTERS:
            raise ModelError(f"The prompt is far beyond the model's context of {self.context} tokens. {fix}")
        tokens = self._encode(messages)
        if len(tokens) + max_tokens > self.context:
            raise ModelError(
                f"The prompt ({len(tokens)} tokens) and its reply (up to {max_tokens}) exceed "
                f"the model's context of {self.context} tokens. {fix}"
            )
        emptied = self._encode([*messages[:-1], Message(messages[-1].role, "")])
        return Prompt(tokens, fixed=common_length(tokens, emptied))

    def _encode(self, messages: Sequence[Message]) -> list[int]:
        turns = [{"role": message.role, "content": encodable(message.content)} for message in messages]
        try:
            with self._lock:
                encoded: Any = self._tokenizer.apply_chat_template(
                    turns, add_generation_prompt=True, sanitize_control_tokens=True, enable_thinking=False
                )
        except TemplateError as error:
            if len(messages) > 1 and messages[0].role == "system":  # some templates know no system role
                first = Message("user", f"{messages[0].content}\n\n{messages[1].content}")
                return self._encode([first, *messages[2:]])
            raise ModelError(
                f"The model's chat template refused the prompt: {first_line(error)}. Name another model."
            ) from error
        return list(encoded["input_ids"])

    def split(self, text: str) -> tuple[list[int], list[int]]:
        """Return the tokens of a text, and the character at which each one ends."""
        with self._lock:
            encoding = self._backend.encode(encodable(text), add_special_tokens=False)
        return encoding.ids, [end for _, end in encoding.offsets]

    def serialized(self) -> str:
        with self._lock:
            return str(self._backend.to_str())

    def decode(self, tokens: Sequence[int]) -> str:
        with self._lock:
            return str(self._backend.decode(list(tokens)))

    def pieces(self, tokens: Iterable[int]) -> Generator[str, None, None]:
        """Yield text as its tokens arrive. A character that spans several tokens waits for the last."""
        decoder = DecodeStream(skip_special_tokens=True)
        for token in tokens:
            with self._lock:
                piece = decoder.step(self._backend, token)
            if piece:
                yield piece


def encodable(text: str) -> str:
    """Replace lone surrogates, which a terminal or JSON can deliver and UTF-8 can't hold."""
    return text.encode(errors="replace").decode()
