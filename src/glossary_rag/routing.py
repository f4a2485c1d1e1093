"""Question to tool call: the reader first, then the model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from glossary_rag.answer import Calculation
from glossary_rag.calculator import model_calls, reader
from glossary_rag.calculator.calls import Call, calculate
from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.mentions import scan

# Given (question, reply) examples, a question and a JSON schema, returns the model's reply.
AskModel = Callable[[Sequence[tuple[str, str]], str, Mapping[str, Any]], str]


def by_reader(question: str, previous: Sequence[Call], catalog: Catalog) -> list[Calculation]:
    """Empty when the words ask for no calculation. Raises InputError with a question back."""
    calls = reader.read(scan(question, catalog), previous, catalog)
    return [calculate(call.tool, call.inputs, catalog=catalog) for call in calls]


def is_doubtful(question: str, catalog: Catalog) -> bool:
    """Whether a question that the reader passed over may still be a calculation."""
    return model_calls.is_mostly_figures(scan(question, catalog))


def by_model(question: str, previous: Sequence[Call], catalog: Catalog, ask: AskModel) -> list[Calculation]:
    """Let the model make the call. Raises InputError with a question back unless the call holds up."""
    scanned = scan(question, catalog)
    options = model_calls.possible_calls(scanned, previous, catalog)
    reply = ask(model_calls.EXAMPLES, question, model_calls.schema(options, catalog))
    calls = model_calls.validated(reply, options, scanned)
    return [replace(calculate(call.tool, call.inputs, catalog=catalog), caller="model") for call in calls]
