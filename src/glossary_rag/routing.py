"""Question to tool call: the reader first, then the model."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from glossary_rag.answer import Calculation
from glossary_rag.calculator import asking, reader
from glossary_rag.calculator.calls import calculate
from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.mentions import Scan, scan
from glossary_rag.calculator.reader import Call
from glossary_rag.errors import InputError

if TYPE_CHECKING:
    from glossary_rag.llm.protocol import LanguageModel


def route(
    question: str,
    previous: Sequence[Call],
    catalog: Catalog,
    model: "Callable[[], LanguageModel] | None" = None,
) -> list[Calculation]:
    scanned = scan(question, catalog)
    calls = reader.read(scanned, previous, catalog)
    return [calculate(call.tool, call.inputs, catalog=catalog) for call in calls]
