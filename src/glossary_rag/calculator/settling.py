"""Settling a question's values: dropping what only repeats, or claims, something that others already fix."""

import re
from collections.abc import Sequence
from typing import Any

from glossary_rag.calculator.calls import Call
from glossary_rag.calculator.catalog import Catalog
from glossary_rag.calculator.mentions import Scan
from glossary_rag.calculator.quantities import PRECISIONS, TRAINING_SCHEMES
from glossary_rag.calculator.units import show
from glossary_rag.errors import InputError

LARGEST_CARD = 300e9  # bytes; a larger size is of something else, such as a dataset
MOST_BYTES_A_WEIGHT = 8
COMPARES = re.compile(
    r"\bvs\b|versus|compar|differ|\bthan\b|\bboth\b|\beach of\b|(?:much|that|it|i|we) (?:\w+ )?saves?\b|\bextra\b"
    r"|\bmore\b|\bratio"
)
TAG_WORDS = "right|correct|true|yes|yeah|no"  # as in "P is 60 GB, right?"
CHECKS_A_CLAIM = re.compile(rf"\bwhy\b|\bhow come\b|\b(?:{TAG_WORDS}|isn't it)\W*$|\bis (?:it|that) (?:right|\d)")

Values = dict[str, list[Any]]  # each input's values; several make cases


def settle(values: Values, scan: Scan, tool: str, previous: Sequence[Call], catalog: Catalog) -> None:
    """Changes `values`. Raises InputError where the words leave a doubt."""
    _settle_size(values, scan, tool, catalog)
    _settle_scheme(values, scan, tool)
    _settle_counts(values, scan, tool)
    _keep_the_family(values, previous, catalog)
    _keep_the_role(values, scan, previous)
    if tool == "traffic":
        _settle_links(values, scan, catalog)
    if tool == "memory":
        _settle_state(values, scan)


def _settle_size(values: Values, scan: Scan, tool: str, catalog: Catalog) -> None:
    sizes = values.get("p_bytes", [])
    if tool == "model_size" and sizes and len(values.get("precision", ())) == 2 and "parameters" not in values:
        stated = values["precision"].pop(0)  # "84 GB in bf16 is how much in fp32?"
        values["parameters"] = [size / PRECISIONS[stated] for size in sizes]
    if not values.keys() & {"parameters", "model"}:
        return
    if len(sizes) == 1 and sizes[0] <= MOST_BYTES_A_WEIGHT and "precision" not in values:  # no P is so small
        values["bytes_per_weight"], sizes = values.pop("p_bytes"), []
    may_be_a_card = sizes and sizes[0] <= LARGEST_CARD and not values.keys() & {"card_bytes", "gpu"}
    if tool == "memory" and may_be_a_card and not CHECKS_A_CLAIM.search(scan.text):
        raise InputError(f"What is the {show(sizes[0], 'bytes')}? If it is each card's memory, say so.")
    for claimed in ("p_bytes", "total_bytes"):
        values.pop(claimed, None)
    if "model" in values and "parameters" in values and tool not in ("kv_cache", "decode", "tensor_parallel"):
        values["parameters"][:0] = [catalog.models[name].parameters for name in values.pop("model")]


def _settle_scheme(values: Values, scan: Scan, tool: str) -> None:
    if "scheme" not in values:
        if tool in ("memory", "traffic") and re.search(r"\bzero\b(?![ -](?:ind|based))", scan.rest):
            raise InputError("Which ZeRO stage do you mean: 1, 2 or 3?")
        if (
            len(values.get("multiple", ())) > 1
            and 1 in values["multiple"]
            and re.search(r"\b1 (?:\w+ )?copy", scan.text)
        ):
            values["multiple"].remove(1)  # it only says what P is
        return
    values.pop("multiple", None)
    training = [scheme for scheme in values["scheme"] if scheme in TRAINING_SCHEMES]
    compares = COMPARES.search(scan.text)
    if tool == "memory" or (training and not compares):  # "DDP's all-reduce" is one case
        values["scheme"] = training
    if "HSDP" in training and not compares:
        values["scheme"] = ["HSDP"]
        values.pop("link", None)
    if not values["scheme"]:
        del values["scheme"]


def _settle_counts(values: Values, scan: Scan, tool: str) -> None:
    claims_a_world = re.search(rf"world size.*\b(?:{TAG_WORDS})\W*$|\bwhy\b", scan.text)
    if tool == "cluster" and "nodes" in values and claims_a_world:
        values.pop("gpus", None)
    if "rank" in values and values.get("nodes") == [1]:  # "are they on one node?"
        del values["nodes"]
    runs_on_one = re.search(r"(?:on|only|just|with|size(?: of| is)?) 1\b", scan.text)
    for count in ("gpus", "nodes"):  # "what does one GPU send?"
        is_aside = tool in ("traffic", "ranks") or {"gpus", "nodes"} <= values.keys()
        if values.get(count) == [1] and is_aside and not runs_on_one:
            del values[count]
    if tool == "stragglers" and "nodes" in values and not re.search(r"gpu|rank|card", scan.text):
        values["gpus"] = values.pop("nodes")  # the servers themselves are what may be slow


def _settle_state(values: Values, scan: Scan) -> None:
    if values.get("holding") == ["training state"] and values.get("bytes_per_parameter", [16])[0] <= 4:
        values["bytes_per_weight"] = values.pop("bytes_per_parameter")  # too few for the whole state
    if len(values.get("precision", ())) > 1 and re.search(r"master|moments", scan.text):
        del values["precision"]  # it only spells out mixed precision


def _keep_the_family(values: Values, previous: Sequence[Call], catalog: Catalog) -> None:
    """After Llama 3 70B, "the 8B one" is Llama 3 8B, whose shape the tool may need."""
    family = str(previous[0].inputs.get("model", "")).rpartition(" ")[0] if previous else ""
    for name, row in catalog.models.items() if family else ():
        if name.startswith(family) and values.get("parameters") == [row.parameters]:
            del values["parameters"]
            values["model"] = [name]


def _keep_the_role(values: Values, scan: Scan, previous: Sequence[Call]) -> None:
    """After a question about 80 GB cards, "ours are 32 GB" is about the cards, unless it speaks of the model."""
    last = previous[0].inputs if previous else {}
    sized_cards = last.keys() & {"card_bytes", "gpu"} and "p_bytes" not in last
    if sized_cards and values.keys() - {"holding"} == {"p_bytes"} and not re.search(r"\bp\b|model|weights", scan.text):
        values["card_bytes"] = values.pop("p_bytes")


def _settle_links(values: Values, scan: Scan, catalog: Catalog) -> None:
    links, rates = values.get("link", []), values.get("bandwidth", [])
    if len(links) > 1 and not rates:  # "NDR InfiniBand, between nodes" names one link twice
        rated = {catalog.links[link].inside for link in links if catalog.links[link].gb_s}
        if not COMPARES.search(scan.text):
            values["link"] = [
                link for link in links if catalog.links[link].gb_s or catalog.links[link].inside not in rated
            ]
    if rates and "method" in values and values["method"] != ["ring"] and len(rates) == 2:
        values["between_bandwidth"], values["inside_bandwidth"] = ([rate] for rate in sorted(values.pop("bandwidth")))
        values.pop("link", None)
    elif rates and links and (len(links) > 1 or len(rates) > 1 or COMPARES.search(scan.text)):
        # A link with no speed beside it is a case of its own.
        speeds = {True: catalog.defaults.inside_gb_s, False: catalog.defaults.between_gb_s}
        for link in scan.of("link"):
            if all(abs(rate.start - link.end) > 12 and abs(link.start - rate.end) > 5 for rate in scan.of("rate")):
                row = catalog.links[link.value]
                rates.append((row.gb_s or speeds[row.inside]) * 1e9)
        del values["link"]
    if len(values.get("method", ())) > 1:
        values["method"] = [method for method in values["method"] if method != "ring"][:1]
    if values.get("method") == ["ring"] and not values.keys() & {"gpus", "nodes"}:
        del values["method"]
