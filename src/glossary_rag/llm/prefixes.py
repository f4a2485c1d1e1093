"""The keys and values of earlier prompts, kept so that a shared beginning is computed once."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# A numpy array or a torch tensor of shape (layers, 2, heads, tokens, head size).
KeysAndValues = Any


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


@dataclass(eq=False)
class _Segment:
    """The keys and values of tokens[start:]. Other segments hold those of the tokens before."""

    tokens: Sequence[int]
    start: int
    state: KeysAndValues
    fixed: bool


class PrefixCache:
    """A least-recently-used cache, bounded in bytes, that stores a shared prefix only once.

    The fixed part of a prompt (instructions and examples) outlives every question's own part,
    so a run of questions of one kind can't push out the instructions of another.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._segments: list[_Segment] = []  # least recently used first
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return sum(int(segment.state.nbytes) for segment in self._segments)

    def find(self, tokens: Sequence[int]) -> list[KeysAndValues]:
        """Return consecutive pieces that cover the longest known prefix of `tokens`."""
        with self._lock:
            matches = [(common_length(segment.tokens, tokens), segment) for segment in self._segments]
            pieces: list[KeysAndValues] = []
            reached = 0
            while onward := [(end, segment) for end, segment in matches if segment.start <= reached < end]:
                end, segment = max(onward, key=lambda match: match[0])
                pieces.append(segment.state[..., reached - segment.start : end - segment.start, :])
                self._segments.remove(segment)
                self._segments.append(segment)
                reached = end
            return pieces

    def keep(self, tokens: Sequence[int], fixed: int, copy: Callable[[int, int], KeysAndValues]) -> None:
        """Store what is new in `tokens`. `copy(start, end)` gives the keys and values of that range."""
        with self._lock:
            for end, is_fixed in ((min(fixed, len(tokens)), True), (len(tokens), False)):
                # A fixed part leans only on other fixed parts, which last as long as it does.
                start = self._known(tokens[:end], only_fixed=is_fixed)
                if start < end and (state := copy(start, end)).nbytes <= self._max_bytes:
                    self._segments.append(_Segment(tokens[:end], start, state, is_fixed))
            while self.size > self._max_bytes:
                self._segments.remove(min(self._segments, key=lambda segment: segment.fixed))

    def _known(self, tokens: Sequence[int], *, only_fixed: bool) -> int:
        reached = 0
        for segment in sorted(self._segments, key=lambda segment: segment.start):
            if segment.start <= reached and (segment.fixed or not only_fixed):
                reached = max(reached, common_length(segment.tokens, tokens))
        return reached
