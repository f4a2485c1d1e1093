"""Tool calls made by the language model, held to the figures that the conversation states.

A small model invents numbers freely. So the tools' schemas are narrowed before it sees them: a tool is
offered only if it takes every stated figure, and an input only with the values that were stated.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from glossary_rag.calculator import asking, reader
from glossary_rag.calculator.calls import Call, calculate, describe_tools
from glossary_rag.calculator.cases import build
from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.follow_ups import continues
from glossary_rag.calculator.mentions import Scan
from glossary_rag.calculator.placing import place
from glossary_rag.calculator.tools import SPECS
from glossary_rag.errors import InputError

MOST_OTHER_WORDS = 7
MOST_FIGURES = 8
INSTRUCTION = "Turn the question into a call of a calculator tool, as JSON. Never compute anything."
_EXAMPLES = [
    ("How big are the weights of a 3B model?", "model_size", {"parameters": 3e9}),
    ("How long does 2P take for 9B?", "traffic", {"parameters": 9e9, "multiple": 2}),
    ("How much memory does each GPU hold, ZeRO-2, 6B?", "memory", {"parameters": 6e9, "scheme": "ZeRO-2"}),
    ("Which node is rank 5 on?", "ranks", {"rank": 5}),
    ("How many GB does each GPU send, FSDP, 6B?", "traffic", {"parameters": 6e9, "scheme": "FSDP"}),
    ("What is P for 22B in fp32?", "model_size", {"parameters": 22e9, "precision": "fp32"}),
    ("How many cards hold the training state of 50B?", "memory", {"parameters": 50e9}),
    ("What is the world size on 3 nodes?", "cluster", {"nodes": 3}),
]
EXAMPLES = [(question, json.dumps({"tool": tool, "inputs": inputs})) for question, tool, inputs in _EXAMPLES]
UNSURE = "Which figure do you want? For example: its size, the traffic or time per step, or the memory per GPU."


def is_mostly_figures(scan: Scan) -> bool:
    """True for "13B, FSDP, 64 GPUs?": a model's size, something else to go with it, and few other words."""
    has_size = scan.of("parameters", "model")
    is_terse = len(scan.text) <= 200 and len(re.findall(r"[a-z]{2,}", scan.rest)) <= MOST_OTHER_WORDS
    is_other_question = re.search(r"\b(?:which|who|when|where|should|was|were|did|is the|are the)\b", scan.rest)
    return bool(has_size and 1 < len(scan.mentions) <= MOST_FIGURES and is_terse and not is_other_question) and not (
        reader.is_for_documents(scan)
    )


def possible_calls(scan: Scan, previous: Sequence[Call], catalog: Catalog) -> dict[str, list[Call]]:
    """For each tool that can use all the stated figures, its cases. Raises InputError if there is none."""
    previous = previous if continues(scan, previous, stands_alone=False) else ()
    stated = {mention.start for mention in scan.mentions if mention.value != 1}
    options, refusal = {}, InputError(UNSURE)
    for tool in SPECS:
        placed = place(scan, tool)
        if not (placed or previous) or stated - {mention.start for mention in placed}:
            continue
        try:
            calls = build(scan, tool, previous, catalog)
            results = [result for call in calls for result in calculate(tool, call.inputs, catalog=catalog).results]
        except InputError as error:
            refusal = error if tool in ("traffic", "ranks") and stated else refusal
            continue
        if scan.of("scheme") and "scheme" not in calls[0].inputs:
            continue
        if tool in ("decode", "checkpoint") and not re.search(r"token|decod|checkpoint|sav", scan.text):
            continue  # these take a bare model size too, but nobody means them without saying so
        # A tool that gives no time can't answer "how long".
        if not re.search(asking.TIME, scan.rest) or any(result.unit == "s" for result in results):
            options[tool] = calls
    if not options:
        raise refusal
    return options


def schema(options: Mapping[str, Sequence[Call]], catalog: Catalog) -> dict[str, Any]:
    tools = describe_tools(catalog)
    choices = []
    for tool, calls in options.items():
        inputs = {
            name: {"type": described["type"], "enum": list(dict.fromkeys(_plain(call.inputs[name]) for call in calls))}
            for name, described in tools[tool].schema["properties"].items()
            if all(name in call.inputs for call in calls)
        }
        choices.append(_all_required({"tool": {"const": tool}, "inputs": _all_required(inputs)}))
    return {"anyOf": choices}


def validated(reply: str, options: Mapping[str, list[Call]], scan: Scan) -> list[Call]:
    """The cases of the model's call. A server may ignore the schema, so the reply is checked against it again."""
    try:
        made = json.loads(reply)
        calls = options[made["tool"]]
        # If the question speaks more of another tool, the model's choice is a doubt and not an answer.
        is_apt = _shared_words(scan, made["tool"]) == max(_shared_words(scan, tool) for tool in options)
        if is_apt and all(
            any(call.inputs.get(name) == value for call in calls) for name, value in made["inputs"].items()
        ):
            return calls
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(UNSURE)


def _shared_words(scan: Scan, tool: str) -> int:
    def roots(text: str) -> set[str]:
        return {word[:4] for word in re.findall(r"\b(?!that|what|with|much|many)[a-z]{4,}|\bfit|\bp\b", text.lower())}

    return len(roots(scan.rest) & roots(SPECS[tool].description))


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _all_required(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
