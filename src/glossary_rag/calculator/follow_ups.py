"""Follow-ups: the last call, with some inputs changed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from glossary_rag.calculator import asking
from glossary_rag.calculator.asking import EXAMPLE
from glossary_rag.calculator.calls import Call, input_names
from glossary_rag.calculator.mentions import Mention, Scan
from glossary_rag.calculator.placing import place
from glossary_rag.calculator.quantities import QUANTITIES, TRAINING_SCHEMES
from glossary_rag.errors import InputError

LONGEST_FOLLOW_UP = 25  # words
CONTINUES = re.compile(
    r"^\W*(?:ok(?:ay)?|and|so|now|then|but|also|what about|how about|what if|same|make|try|redo|switch|change|actually"
    r"|suppose|say|assume|imagine|sorry|oops|no|if|with|for|in|on|over|at|under|using)\b"
    r"|\b(?:that|it|those|them|they|instead|again|same (?!node))\b"
)
# "What is ZeRO-3?" and "How fast is NVLink?" are for the documents, whatever came before.
ASKS_OF_A_THING = re.compile(
    r"(?:ok\w*\W+|so |and )?(?:what(?: is|'?s| are)|explain|tell me about"
    r"|how (?:fast is|does|much memory (?:has|does|is on)))"
    r"(?: (?:an?|the|node|@+s?|p|exactly|again|have|work))+\W*"
)
NEW_TOPIC = re.compile(
    r"(?:new|different|another|separate|unrelated) (?:question|topic|note|subject)|\bunrelated\b|\bforget (?:that|it)"
)
SCALED = {
    "gpu|card|node|world|cluster": ("gpus", "nodes"),
    "model|param|big|large|small|size": ("parameters", "p_bytes"),
    "bandwidth|speed|link|fast|slow": ("bandwidth", "write_bandwidth"),
    "context|token|length|long": ("tokens", "training_tokens"),
    "batch": ("batch",),
}
SCALING = re.compile(
    r"\b(?:(doubl\w+|twice|tripl\w+|quadrupl\w+|hal[fv]\w*)|(\d+) ?(?:times|x)) "
    rf"(?:the |as |more )?(?:many |much |number of )?({'|'.join(SCALED)})"
)
# A new value for one of these replaces what the last call had for all of them.
RIVALS = [
    {"model", "parameters", "p_bytes", "total_bytes", "checkpoint_bytes"},
    {"precision", "bytes_per_weight"},
    {"link", "bandwidth"},
    {"scheme", "multiple"},
    {"gpus", "nodes"},
    {"rank", "other_rank", "node", "local_rank"},
    {"gpu", "card_bytes", "peak_flops", "hbm_bandwidth"},
    {"mtbf", "gpu_mtbf", "node_mtbf"},
    {"write_seconds", "write_bandwidth"},
]


def continues(scan: Scan, previous: Sequence[Call], *, stands_alone: bool) -> bool:
    """Whether the question changes the last call, as opposed to opening a new topic."""
    if not previous or len(scan.text.split()) > LONGEST_FOLLOW_UP or NEW_TOPIC.search(scan.text):
        return False
    if ASKS_OF_A_THING.fullmatch(scan.rest) and not scan.of("parameters", "multiple", "rank", "size", "rate"):
        return False
    if not stands_alone:
        return bool(CONTINUES.search(scan.text)) or len(re.findall(r"[a-z]{3,}", scan.rest)) <= 6
    has_own_subject = (
        scan.of("parameters", "model", "rank")
        or EXAMPLE.search(scan.text)
        or (
            scan.of("gpus", "nodes")
            and "world size" in scan.text
            and "?" in scan.text
            and not CONTINUES.search(scan.text)
        )
    )
    opens_as_sequel = re.match(r"\W*(?:ok\w*\W+)?(?:and|what about|how about|what if|same|make)\b", scan.text)
    return bool(opens_as_sequel or not has_own_subject or len(re.findall(r"[a-z]{3,}", scan.rest)) <= 1)


def tool_of_follow_up(scan: Scan, asked: str | None, last: Call) -> str:
    only_a_size = asked == "model_size" and not re.search(r"\bp\b|\bcopy\b|how.*(?:weights|param)", scan.rest)
    takes_size = "parameters" in input_names(last.tool)
    if asked and not (only_a_size and takes_size) and not (asked == "traffic" and last.tool == "checkpoint"):
        return asked
    if last.tool == "model_size" and scan.of("scheme", "multiple", "link", "rate"):
        return "traffic"
    return last.tool


def new_ask(scan: Scan, previous: Sequence[Call]) -> bool:
    """Whether words alone change the last call, as "in GiB?" and "and between nodes?" do."""
    tool = previous[0].tool
    asks_for_hop = tool == "ranks" and re.search(r"link|wire|node|local|slower|fast|bandwidth", scan.text)
    return bool(asking.asked_unit(scan.rest) or place(scan, tool) or asks_for_hop or scaled(scan, previous))


def inherited(call: Call, tool: str, values: Mapping[str, Any]) -> dict[str, Any]:
    replaced = set().union(*(rivals for rivals in RIVALS if rivals & values.keys()))
    if "gpus_per_node" in values and {"gpus", "nodes"} <= call.inputs.keys():
        replaced.add("nodes")
    if tool != call.tool:
        replaced |= {"find", "unit"}
    inputs = {name: value for name, value in call.inputs.items() if name in input_names(tool) and name not in replaced}
    if tool == "memory" and inputs.get("scheme", "DDP") not in TRAINING_SCHEMES:
        del inputs["scheme"]
    if tool == "memory" and call.tool == "model_size":
        inputs["holding"] = "weights"
    return inputs


def scaled(scan: Scan, previous: Sequence[Call]) -> list[Mention]:
    """The last call's figure, changed by words such as "double the GPUs" or "add 3 nodes"."""
    for count in scan.of("nodes", "gpus") if previous else ():
        if (
            change := re.search(r"\b(add|lo[s]|remov|drop|another)\w* $", scan.before(count))
        ) and count.slot in previous[0].inputs:
            sign = 1 if change[1] in ("add", "another") else -1
            return [Mention(count.slot, previous[0].inputs[count.slot] + sign * count.value, count.start, count.end)]
    match = SCALING.search(scan.text)
    if not match or not previous:
        return []
    factor = float(match[2]) if match[2] else {"dou": 2, "twi": 2, "tri": 3, "qua": 4, "hal": 0.5}[match[1][:3]]
    word = match[3]
    for slot in next(slots for words, slots in SCALED.items() if re.match(words, word)):
        if slot in previous[0].inputs and factor:
            value = previous[0].inputs[slot] * (1 / factor if word in ("small", "slow") else factor)
            return [Mention(slot, value, *match.span())]
    raise InputError("The last question gave no figure to scale. Which value do you want?")


def slots_of_call(call: Call) -> set[str]:
    kinds = {"bytes": "size", "rate": "rate", "time": "time"}
    generic = {kinds.get(QUANTITIES[name].kind, name) for name in call.inputs}
    sized = {"example"} if "parameters" in input_names(call.tool) else set()
    return {*call.inputs, *generic, *sized}
