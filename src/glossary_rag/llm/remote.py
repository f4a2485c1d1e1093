"""The remote back end: any server that speaks OpenAI's chat protocol, such as vLLM, llama-server or Ollama."""

import re
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import openai

from glossary_rag.errors import ModelError
from glossary_rag.llm.failures import first_line
from glossary_rag.llm.protocol import Message, ModelInfo
from glossary_rag.settings import Settings

RETRIES = 2
CONNECT_SECONDS = 3
REST_SECONDS = 10  # after a server is found unreachable, so that not every question waits for it
CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?(?:s|think|tool_call|start_of_turn|end_of_turn)>)|\[(?=/?INST\])")


class RemoteModel:
    def __init__(self, plan: ModelInfo, settings: Settings) -> None:
        self.info = plan
        self._seconds = settings.remote_timeout or 60
        self._client = openai.OpenAI(
            base_url=settings.remote_url,
            api_key=settings.remote_key or "none",  # never OPENAI_API_KEY, which is meant for another server
            timeout=openai.Timeout(self._seconds, connect=CONNECT_SECONDS),
            max_retries=RETRIES,
        )
        self._resting_until = 0.0

    def stream(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        draft: str = "",
        schema: Mapping[str, Any] | None = None,
    ) -> Generator[str, None, None]:
        fix = "Check the server and the setting 'remote_url'."
        if time.monotonic() < self._resting_until:
            raise ModelError(f"The model's server can't be reached. {fix}")
        try:
            yield from self._pieces(messages, max_tokens, schema)
        except openai.APIConnectionError as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            raise ModelError(f"The model's server can't be reached: {first_line(error)}. {fix}") from error
        except ModelError:
            raise
        except Exception as error:  # an error status, an error inside the stream, or a stream that breaks
            raise ModelError(f"The model's server failed: {first_line(error)}. {fix}") from error

    def _pieces(self, messages: Sequence[Message], max_tokens: int, schema: Mapping[str, Any] | None) -> Iterator[str]:
        if not self.info.name:
            self.info = replace(self.info, name=self._client.models.list().data[0].id)
        request: dict[str, Any] = {
            "model": self.info.name,
            # The server applies the chat template, and would obey a control token that a document holds.
            "messages": [{"role": m.role, "content": CONTROL_TOKEN.sub(r"\g<0> ", m.content)} for m in messages],
            "max_tokens": max_tokens,
            "temperature": 0,
        }
        if schema:
            request["response_format"] = {"type": "json_schema", "json_schema": {"name": "call", "schema": schema}}
        deadline = time.monotonic() + self._seconds
        with self._client.chat.completions.create(**request, stream=True) as chunks:
            for choice in (choice for chunk in chunks for choice in chunk.choices or ()):
                if choice.delta and choice.delta.content:
                    yield choice.delta.content
                if choice.finish_reason:
                    return
                if time.monotonic() > deadline:
                    raise TimeoutError(f"its reply took over {self._seconds} s")
        raise ConnectionError("its reply broke off")
