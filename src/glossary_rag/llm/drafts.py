"""Guessing how a reply goes on, from the text that it is copying.

A step reads all the weights however many tokens it holds, so checking a run of guessed tokens costs
little more than writing one. A wrong guess still costs its arithmetic: the more of the source that
the reply has just copied, the longer the guess.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence

from glossary_rag.llm.chat import MAX_CHARACTERS, ChatTokenizer

# (characters just copied, tokens to guess), longest first.
GUESS_LENGTHS = ((24, 24), (10, 12), (3, 5), (1, 2))
OPENING_GUESS = 8
LONGEST_MATCH = 64
SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")


class Drafter:
    def __init__(self, source: str, tokenizer: ChatTokenizer) -> None:
        self._source = source[:MAX_CHARACTERS]
        self._tokenizer = tokenizer
        self._tokens, self._ends = tokenizer.split(self._source)
        self._cursor = 0

    def guess(self, reply: Sequence[int]) -> list[int]:
        if not reply:
            return self._run(0, OPENING_GUESS)
        # Matching is by text, as a word's tokens differ with the space before it.
        written = self._tokenizer.decode(reply[-LONGEST_MATCH:])
        for copied in range(min(len(written), LONGEST_MATCH), 0, -1):
            ending = written[-copied:]
            # Of several places, the one at or after the last is the likeliest.
            at = self._source.find(ending, max(self._cursor - copied, 0))
            if at >= 0 or (at := self._source.find(ending)) >= 0:
                self._cursor = at + copied
                return self._run(self._cursor, next(n for least, n in GUESS_LENGTHS if copied >= least))
        return []

    def _run(self, position: int, length: int) -> list[int]:
        """The source's tokens from a character on, up to the end of its sentence, where a reply may stop."""
        first = bisect_right(self._ends, position)
        end = SENTENCE_END.search(self._source, position + 1)
        last = bisect_right(self._ends, end.end()) if end else len(self._tokens)
        return self._tokens[first : min(first + length, last)]
