"""Making a call: check its inputs, solve it, and return the results with their working."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from glossary_rag.answer import Calculation, Result
from glossary_rag.calculator.catalog import Catalog, load_catalog, squeeze
from glossary_rag.calculator.formulas import FORMULAS, GB
from glossary_rag.calculator.quantities import QUANTITIES, SCHEMES
from glossary_rag.calculator.solver import MissingInputError, Sheet
from glossary_rag.calculator.tools import SPECS, Spec
from glossary_rag.calculator.units import BASE_UNITS, UNITS, Kind, digits, show
from glossary_rag.errors import InputError

LARGEST = 1e24
SMALLEST = 1e-12
CATALOG_INPUTS = ("gpu", "link", "model")
_FLAGS_OFF = {name: False for name, quantity in QUANTITIES.items() if quantity.kind == "flag"}
# An exact method replaces the plain figure as the result that leads.
_METHOD_LEADS = {
    ("ring", "traffic_bytes"): "ring_bytes",
    ("ring", "seconds"): "ring_seconds",
    ("ring", "multiple"): "ring_multiple",
    ("hierarchical", "seconds"): "hierarchical_seconds",
    ("parallel rings", "seconds"): "parallel_rings_seconds",
}


@dataclass(frozen=True)
class Tool:
    """`schema` is the JSON Schema of the inputs; a property's `x-unit` names its base unit."""

    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Call:
    tool: str
    inputs: Mapping[str, Any]


def calculate(tool: str, inputs: Mapping[str, Any], *, catalog: Catalog | None = None) -> Calculation:
    """Run one tool. Numbers are in base units. Raises InputError for an impossible or missing input."""
    catalog = catalog or load_catalog()
    checked = check_inputs(tool, inputs, catalog)
    if tool == "convert":
        return _convert(checked)
    spec = SPECS[tool]
    neutral = _neutral(spec)
    if tool == "memory" and checked.get("scheme", "DDP") != "DDP" and checked.get("find") not in ("cards", "nodes"):
        del neutral["gpus"]  # what a GPU holds under sharding depends on how many share it
    sheet = Sheet(checked, FORMULAS, _defaults(spec, catalog) | neutral, catalog)
    _check_together(sheet)
    lead = spec.finds.get(sheet["find"], "") if spec.finds else ""
    lead = _METHOD_LEADS.get((checked.get("method", ""), lead), lead)
    names = spec.results(sheet)
    if (lead in _METHOD_LEADS.values() or "find" not in checked) and lead not in names:
        lead = ""
    results = [_result(sheet, name) for name in dict.fromkeys([lead, *names]) if name]
    assumed = {name: value for name, value in sheet.assumed.items() if name not in neutral}
    return Calculation(tool, "reader", checked, assumed, results, sheet.steps)


def describe_tools(catalog: Catalog | None = None) -> dict[str, Tool]:
    """Each tool's description and schema, with the catalog's GPUs, links, models and defaults."""
    catalog = catalog or load_catalog()
    tools = {}
    for name, spec in SPECS.items():
        defaults = _defaults(spec, catalog) | _neutral(spec)
        properties = {key: _property(key, spec, defaults, catalog) for key in input_names(name)}
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        tools[name] = Tool(spec.description, schema)
    return tools


def input_names(tool: str) -> list[str]:
    spec = SPECS[tool]
    return [*spec.inputs, *["find"] * bool(spec.finds), "unit"]


def check_inputs(tool: str, inputs: Mapping[str, Any], catalog: Catalog) -> dict[str, Any]:
    """The inputs with names in their own spelling and counts as integers. Empty ones are left out."""
    if not isinstance(tool, str) or tool not in SPECS:
        raise InputError(f"There is no tool {tool!r}. The tools are: {', '.join(SPECS)}.")
    if not isinstance(inputs, Mapping):
        raise InputError(f"The inputs of {tool} must map names to values.")
    names = input_names(tool)
    if unknown := [name for name in inputs if name not in names]:
        raise InputError(f"{tool} has no input {unknown[0]!r}. Its inputs are: {', '.join(names)}.")
    stated = [name for name in names if inputs.get(name) is not None and inputs[name] != ""]
    return {name: _check(name, inputs[name], SPECS[tool], catalog) for name in stated}


def _choices(name: str, spec: Spec, catalog: Catalog) -> tuple[str, ...]:
    if name in CATALOG_INPUTS:
        return tuple(catalog.entries(name))
    return tuple(spec.finds) if name == "find" else spec.choices.get(name, QUANTITIES[name].choices)


def _check(name: str, value: Any, spec: Spec, catalog: Catalog) -> Any:
    quantity = QUANTITIES[name]
    if quantity.kind == "flag":
        if not isinstance(value, bool):
            raise InputError(f"{quantity.title} must be true or false, not {value!r}.")
        return value
    if quantity.kind != "name":
        return _check_number(name, value)
    choices, text = _choices(name, spec, catalog), str(value)
    if text in choices:
        return text
    if name in CATALOG_INPUTS:
        found = catalog.find(name, text)
    else:
        found = next((choice for choice in choices if squeeze(choice) == squeeze(text)), None)
    if found is None:
        raise InputError(f"{quantity.title} {text[:40]!r} is unknown. Use one of: {', '.join(choices)}.")
    return found


def _check_number(name: str, value: Any) -> float:
    quantity = QUANTITIES[name]
    title, kind = quantity.title, quantity.kind
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        raise InputError(f"{title} must be a number, not {repr(value)[:40]}.")
    if abs(value) > LARGEST or 0 < abs(value) < SMALLEST:
        size = "large" if abs(value) > LARGEST else "small"
        raise InputError(f"{title} is too {size} to be real. Which value did you mean?")
    if value < 0 or (value == 0 and not quantity.may_be_zero):
        least = "0 or more" if quantity.may_be_zero else "above 0"
        raise InputError(f"{title} can't be {show(value, kind)}: it must be {least}. Which value did you mean?")
    if kind == "share" and value > 1:
        raise InputError(f"{title} can't be {show(value, kind)}: it is at most 100%. Which value did you mean?")
    if kind in ("count", "large"):
        if not math.isclose(value, round(value), rel_tol=1e-9):
            raise InputError(f"{title} can't be {value:g}: it is a whole number. Which value did you mean?")
        return round(value)
    return float(value)


def _check_together(s: Sheet) -> None:
    """Refuse inputs that are each possible but contradict one another."""
    stated = s.inputs
    if all(name in stated for name in ("gpus", "nodes")):
        each = stated.get("gpus_per_node")
        if math.ceil(s["gpus"] / each) != s["nodes"] if each else s["gpus"] % s["nodes"]:
            layout = f"of {each} GPUs each" if each else "evenly"
            raise InputError(f"{s['gpus']} GPUs don't fill {s['nodes']} nodes {layout}. Which figure is right?")
    for name in ("rank", "other_rank"):
        if name in stated and s.has("gpus", "nodes") and s[name] >= s["gpus"]:
            raise InputError(
                f"There is no rank {s[name]} in a world size of {s['gpus']}: ranks run from 0 to {s['gpus'] - 1}. "
                "Which rank or world size did you mean?"
            )
    if "node" in stated and s.has("gpus", "nodes") and s["node"] >= s["nodes"]:
        raise InputError(f"There is no node {s['node']}: nodes run from 0 to {s['nodes'] - 1}. Which did you mean?")
    if "local_rank" in stated and s["local_rank"] >= s["gpus_per_node"]:
        raise InputError(
            f"There is no local rank {s['local_rank']} with {s['gpus_per_node']} GPUs per node. Which did you mean?"
        )
    if "rank" in stated and s.has("node", "local_rank"):
        raise InputError("A rank fixes its node and local rank. Give the rank, or those two.")
    if "scheme" in stated and "multiple" in stated:
        raise InputError("A scheme fixes its multiple of P. Give one of the two.")
    if s.has("tensor_degree", "stages") and s.has("gpus", "nodes"):
        group = stated.get("tensor_degree", 1) * stated.get("stages", 1)
        if s["gpus"] % group:
            raise InputError(f"{s['gpus']} GPUs don't split into model replicas of {group}. Which figure is right?")
    if "bytes_per_parameter" in stated and s["optimizer_each"] < 0:
        raise InputError(
            f"{s.text('bytes_per_parameter')} bytes per parameter can't hold the weights and gradients. "
            "Did you mean the weights alone?"
        )
    if "write_seconds" in stated and "interval" in stated and s["write_seconds"] > s["interval"]:
        raise InputError(
            f"A save of {s.text('write_seconds')} can't be made every {s.text('interval')}. Which figure is right?"
        )
    if stated.get("scheme") in SCHEMES and stated.get("method", "plain") != "plain" and not s.has("gpus", "nodes"):
        raise MissingInputError("gpus")


def _defaults(spec: Spec, catalog: Catalog) -> dict[str, Any]:
    ours = catalog.defaults
    return {
        "parameters": round(ours.parameters),
        "precision": ours.precision,
        "gpus_per_node": ours.gpus_per_node,
        "card_bytes": ours.card_gb * GB,
        "inside_bandwidth": ours.inside_gb_s * GB,
        "between_bandwidth": ours.between_gb_s * GB,
        **({"gpu": ours.gpu, "mfu": ours.mfu} if {"mfu", "hbm_bandwidth"} & set(spec.inputs) else {}),
        **spec.defaults,
    }


def _neutral(spec: Spec) -> dict[str, Any]:
    return {**_FLAGS_OFF, "find": next(iter(spec.finds), ""), **spec.neutral}


def _property(name: str, spec: Spec, defaults: Mapping[str, Any], catalog: Catalog) -> dict[str, Any]:
    quantity = QUANTITIES[name]
    schema: dict[str, Any] = {"title": quantity.title}
    if quantity.kind == "name":
        schema |= {"type": "string", "enum": list(_choices(name, spec, catalog))}
    elif quantity.kind == "flag":
        schema |= {"type": "boolean"}
    else:
        schema |= {"type": "integer" if quantity.kind in ("count", "large") else "number"}
        schema |= {"minimum" if quantity.may_be_zero else "exclusiveMinimum": 0}
        schema |= {"maximum": 1} if quantity.kind == "share" else {}
    if quantity.kind in BASE_UNITS:
        schema["x-unit"] = BASE_UNITS[quantity.kind]
    return schema | ({"default": defaults[name]} if name in defaults else {})


def _result(sheet: Sheet, name: str) -> Result:
    kind, unit = QUANTITIES[name].kind, sheet.inputs.get("unit", "")
    if name == "card_bytes" or (kind == "rate" and name != "needed_bandwidth"):
        unit = ""  # hardware figures stay as they are quoted
    return Result(name, sheet[name], BASE_UNITS.get(kind, ""), show(sheet[name], kind, unit))


def _convert(inputs: dict[str, Any]) -> Calculation:
    for name in ("value", "from_unit", "unit"):
        if name not in inputs:
            raise MissingInputError(name)
    value, source, target = inputs["value"], inputs["from_unit"], inputs["unit"]
    kind: Kind = "bytes" if source in UNITS["bytes"] else "rate"
    if target not in UNITS[kind]:
        raise InputError(f"{source} and {target} measure different things. Which unit did you mean?")
    base = value * UNITS[kind][source]
    result = Result("converted", base, BASE_UNITS[kind], show(base, kind, target))
    sizes = [f"{UNITS[kind][unit]:,.0f}" for unit in (source, target)]
    step = f"{digits(value, 9)} {source} × {sizes[0]} / {sizes[1]} = {result.text}"
    return Calculation("convert", "reader", inputs, {}, [result], [step])
