"""How each tool's results read as an answer."""

from collections.abc import Callable
from typing import Any

from glossary_rag.answer import Calculation
from glossary_rag.calculator.quantities import QUANTITIES, TRAINING_SCHEMES
from glossary_rag.calculator.units import digits, show


class View:
    """A calculation's inputs, defaults and results by name: `view[name]` is the printed value."""

    def __init__(self, calculation: Calculation) -> None:
        self.tool = calculation.tool
        self.inputs = calculation.inputs
        self.results = {result.name: result for result in calculation.results}
        self.lead = calculation.results[0].name
        self._values = calculation.assumed | self.inputs | {name: r.value for name, r in self.results.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __getitem__(self, name: str) -> str:
        return self.results[name].text if name in self.results else show(self._values[name], QUANTITIES[name].kind)

    def get(self, name: str, otherwise: str) -> str:
        return self.__getitem__(name) if name in self._values else otherwise

    def value(self, name: str) -> Any:
        return self._values.get(name)

    def counted(self, name: str, noun: str) -> str:
        return f"{self[name]} {noun}{'' if self.value(name) == 1 else 's'}"

    def subject(self, *, precision: bool = True) -> str:
        """What the answer is about: "a 70B model in fp8"."""
        if "p_bytes" in self.inputs:
            return f"{'a payload' if self.tool == 'traffic' else 'a model'} of {self['p_bytes']}"
        if "parameters" not in self and "model" not in self:
            return "this model"
        size = self.get("parameters", "")
        article = "an" if size.startswith("8") or size.split(".")[0].rstrip("MBT") in ("11", "18") else "a"
        name = self.get("model", f"{article} {size} model")
        return f"{name} in {self['precision']}" if precision and "precision" in self.inputs else name


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _model_size(v: View) -> str:
    each = f"{v.counted('bytes_per_weight', 'byte')} each"
    if v.lead == "parameters":
        return f"{v['p_bytes']} holds {v['parameters']} parameters at {each}."
    return f"P is {v['p_bytes']} for {v.subject()}: {v['parameters']} parameters at {each}."


def one_link_note(v: View) -> str:
    crosses = "between_seconds" in v or "hierarchical_seconds" in v or "replica_seconds" in v
    link = v.value("link") or ""
    if (
        crosses
        or "between_bandwidth" in v
        or (link and "inside_bandwidth" not in v and not link.startswith(("NV", "PCI")))
    ):
        return "A time between nodes assumes one link; a node that uses all its NICs is several times faster."
    return ""


def _traffic(v: View) -> str:
    scheme = v.value("scheme")
    per = "per GPU per step" if scheme in TRAINING_SCHEMES else "per GPU"
    if "traffic_bytes" not in v:
        plain = f"{_capital(scheme or 'it')} sends {v['multiple']} {per}"
        if v.lead == "ring_multiple":
            return f"An exact ring sends {v['ring_multiple']} {per}; with many GPUs it approaches {v['multiple']}."
        return f"{plain}; an exact ring sends {v['ring_multiple']}." if "ring_multiple" in v else f"{plain}."
    what = f"{scheme or v['multiple']} for {v.subject()}"
    if "p_bytes" in v.inputs and not scheme and v.value("multiple") == 1:
        what = f"moving {v['p_bytes']}"
    volume = f"{v['traffic_bytes']} {per}" + (f" ({v['multiple']})" if scheme else "")
    if v.lead == "needed_bandwidth":
        volume = f"{v['ring_bytes']} {per} in an exact ring" if "ring_bytes" in v else volume
        in_bits = show(v.value("needed_bandwidth"), "rate", "GB/s" if "b/s" in v["needed_bandwidth"] else "Gb/s")
        return f"It takes {v['needed_bandwidth']} ({in_bits}): {what} is {volume}, sent in {v['target_seconds']}."
    wire = f"over {v['link']} at {v['bandwidth']}" if "link" in v else f"at {v['bandwidth']}"
    wire += f", {v['efficiency']} of it achieved" if "efficiency" in v else ""
    time = f"{v['seconds']} {wire}"
    if "between_seconds" in v:
        time += f", or {v['between_seconds']} between nodes at {v['between_bandwidth']}"
    if v.lead in ("seconds", "ring_seconds", "hierarchical_seconds", "parallel_rings_seconds"):
        plain = f"{what} takes {time}: it sends {volume}."
    else:
        plain = f"{what} {'sends' if scheme else 'is'} {volume}, which takes {time}."
    exact = _exact_figures(v)
    method = v.inputs.get("method", "plain")
    if method in exact:
        lead = exact.pop(method)
        parts = [lead, f"By the plain figure, {plain}", *[text for text in exact.values() if method == "ring"]]
    else:
        parts = [_capital(plain), *exact.values()]
    return " ".join(filter(None, [*_traffic_totals(v, parts), one_link_note(v)]))


def _exact_figures(v: View) -> dict[str, str]:
    figures = {}
    if "ring_bytes" in v:
        figures["ring"] = (
            f"An exact ring over {v.counted('gpus', 'GPU')} sends {v['ring_bytes']} ({v['ring_multiple']}) "
            f"in {v['ring_seconds']}."
        )
    if "parallel_rings_seconds" in v:
        figures["parallel rings"] = f"Parallel rings over all NICs take {v['parallel_rings_seconds']}."
    if "hierarchical_seconds" in v and v.inputs.get("method") == "hierarchical":
        figures["hierarchical"] = (
            f"The hierarchical form takes {v['hierarchical_seconds']}, or {v['overlapped_seconds']} overlapped: "
            f"{v['inside_bytes']} in {v['inside_seconds']} inside the node, "
            f"then {v['across_bytes']} in {v['across_seconds']} between nodes."
        )
    elif "hierarchical_seconds" in v:
        figures["hierarchical"] = f"The hierarchical form takes {v['hierarchical_seconds']}."
    if "replica_bytes" in v:
        figures["HSDP"] = (
            f"That stays inside the node; between nodes it sends {v['replica_bytes']} in {v['replica_seconds']}."
        )
        if "across_bytes" in v:
            figures["HSDP"] += f" Exact rings send {v['inside_bytes']} inside and {v['across_bytes']} between."
    return figures


def _traffic_totals(v: View, parts: list[str]) -> list[str]:
    totals = []
    if "cluster_traffic_bytes" in v:
        totals.append(f"All GPUs together send {v['cluster_traffic_bytes']}.")
    if "run_bytes" in v:
        totals.append(f"Over {v['steps']} steps each GPU sends {v['run_bytes']} in {v['run_seconds']}.")
    if "communication_share" in v:
        totals.append(f"With no overlap, communication is {v['communication_share']} of the step.")
    # A total is what was asked for, so it leads, and the exact figures give way to it.
    return [*totals, parts[0]] if totals else parts


def _ranks(v: View) -> str:
    if "first_rank" in v:
        return f"Node {v['node']} holds ranks {v['first_rank']} to {v['last_rank']}, counting nodes from 0."
    if "other_rank" not in v:
        return f"Rank {v['rank']} is on node {v['node']}, with local rank {v['local_rank']}, counting from 0."
    pair = f"Ranks {v['rank']} and {v['other_rank']}"
    if v.value("same_node"):
        return (
            f"{pair} are on the same node: both are on node {v['node']}, "
            f"so the hop stays on the fast link, {v['link']} at {v['bandwidth']}."
        )
    return (
        f"{pair} are on different nodes: rank {v['rank']} is on node {v['node']} and rank {v['other_rank']} is on "
        f"node {v['other_node']}. The hop crosses the network ({v['link']}) at {v['bandwidth']} against "
        f"{v['inside_bandwidth']} over NVLink inside a node, {_slower(v)}."
    )


def _slower(v: View) -> str:
    penalty = v.value("penalty")
    return f"{v['penalty']} slower" if penalty >= 1 else f"{show(1 / penalty, 'factor')} faster"


def _penalty(v: View) -> str:
    return f"Leaving the node is {_slower(v)}: {v['between_bandwidth']} against {v['inside_bandwidth']} inside it."


def _cluster(v: View) -> str:
    nodes, gpus = v.counted("nodes", "node"), v.counted("gpus", "GPU")
    layout = f"{nodes} of {v.counted('gpus_per_node', 'GPU')}"
    ranks = f"ranks 0 to {v['highest_rank']}"
    replicas = f" The data-parallel degree is {v['data_degree']}." if "data_degree" in v else ""
    match v.lead:
        case "nodes":
            spare = v.value("nodes") * v.value("gpus_per_node") - v.value("gpus")
            left = f", with {spare} to spare" if spare else ""
            return f"It takes {nodes} to hold {gpus} at {v['gpus_per_node']} per node{left}: {ranks}.{replicas}"
        case "gpus_per_node":
            return f"Each node has {v.counted('gpus_per_node', 'GPU')}: {gpus} on {nodes}."
        case "highest_rank":
            return f"The highest rank is {v['highest_rank']}: a world size of {v['gpus']} ({layout}) has {ranks}."
        case "cluster_bytes":
            return f"Together they hold {v['cluster_bytes']} of GPU memory: {gpus} on {nodes}."
        case "node_crossings":
            return f"A closed ring over {gpus} crosses between nodes on {v.counted('node_crossings', 'hop')}: {layout}."
        case "data_degree":
            return f"{replicas.strip()} The world size is {v['gpus']}."
    return f"The world size is {v['gpus']}: {layout}, {ranks}.{replicas}"


def _memory(v: View) -> str:
    holding, scheme = v.inputs.get("holding", "training state"), v.value("scheme")
    each = f"{v.counted('bytes_per_parameter', 'byte')} per parameter"
    on_top = "Activations and the KV cache come on top." if holding == "weights" else "Activations come on top."
    spread = v.counted("gpus", "GPU") if "gpus" in v else v.counted("nodes", "node") if "nodes" in v else ""
    under = f" under {scheme}" if scheme else ""
    if v.lead == "largest_parameters":
        where = f"{spread} with {v['card_bytes']} cards" if spread else f"one {v['card_bytes']} card"
        return f"At most {v['largest_parameters']} parameters fit on {where}{under}: {holding} at {each}. {on_top}"
    total = f"{holding} of {v.subject()}: {v['total_bytes']} at {each}."
    if "total_bytes" in v.inputs:
        total = f"{v['total_bytes']} has to be held."
    elif holding == "training state" and not {"bytes_per_parameter", "precision"} & set(v.inputs):
        total = f"{total[:-1]} (mixed-precision Adam)."
    total = _capital(total)
    cards = f"{v.counted('cards_needed', 'card')} of {v['card_bytes']}"
    split = under or (", split evenly" if v.value("cards_needed") > 1 else "")
    needs = f"It needs at least {cards} ({v.counted('nodes_needed', 'node')}){split}."
    if v.lead == "nodes_needed":
        needs = f"It needs at least {v.counted('nodes_needed', 'node')} ({cards}){split}."
    if not v.value("cards_needed"):
        needs = f"No number of {v['card_bytes']} cards is enough{under}: what stays unsharded fills a card."
    if v.lead in ("cards_needed", "nodes_needed"):
        return f"{needs} {total} {on_top}"
    fits = "fits" if v.value("fits") else "does not fit"
    spare = f", leaving {v['spare_bytes']}" if v.value("fits") else ""
    if not scheme and (not spread or v.value("gpus") == 1):
        verdict = f"It {fits} on one {v['card_bytes']} card{spare}."
        parts = (
            [verdict, total, "" if spare else needs] if v.lead == "fits" else [total, verdict, "" if spare else needs]
        )
        return " ".join(filter(None, [*parts, on_top]))
    where = (f"{scheme} on {spread}" if spread else scheme) if scheme else f"an even split over {spread}"
    held = f"With {where}, each GPU holds {v['per_gpu_bytes']}"
    if scheme and holding == "training state":
        held += f" (weights {v['weights_bytes']}, gradients {v['gradients_bytes']}, optimizer {v['optimizer_bytes']})"
    verdict = f"It {fits} on {v['card_bytes']} cards{spare}."
    if v.lead == "fits":
        return " ".join(filter(None, [verdict, f"{held}.", total, "" if spare else needs, on_top]))
    parts = [total, f"{held}."] if v.lead == "total_bytes" else [f"{held}.", total]
    return " ".join([*parts, verdict, on_top])


def _kv_cache(v: View) -> str:
    of = f" of {v['model']}" if "model" in v else ""
    each = f"{v['kv_token_bytes']} per token"
    if v.lead == "most_tokens":
        return f"At most {v['most_tokens']} tokens per sequence fit in {v['free_bytes']} of free memory, at {each}."
    if v.lead == "most_sequences":
        return f"At most {v['most_sequences']} sequences of {v['tokens']} tokens fit in {v['free_bytes']}, at {each}."
    if "kv_bytes" not in v:
        return f"The KV cache{of} takes {each}."
    cache = (
        f"The KV cache{of} is {v['kv_bytes']} for {v.counted('batch', 'sequence')} of {v['tokens']} tokens, at {each}."
    )
    if v.lead != "serving_bytes":
        return cache
    fits = "fits" if v.value("serving_bytes") <= v.value("cluster_bytes") else "does not fit"
    return (
        f"Weights and cache take {v['serving_bytes']}, which {fits} in {v['cluster_bytes']} of GPU memory. "
        f"{cache} The weights are {v['p_bytes']}; activations come on top."
    )


def _decode(v: View) -> str:
    speed, step = f"at most {v['tokens_per_second']} tokens per second", f"at least {v['token_seconds']} a step"
    first, second = (step, speed) if v.lead == "token_seconds" else (speed, step)
    return (
        f"{_capital(first)} ({second}) for {v.subject()}: each step reads {v['serving_bytes']} "
        f"at {v['hbm_bandwidth']} on {v.counted('gpus', 'GPU')}. Real systems stay below this ceiling."
    )


def _tensor(v: View) -> str:
    layer = f"{v['layer_bytes']} per layer"
    sent = f"{v['tensor_bytes']} ({layer})" if "tensor_bytes" in v else layer
    time = f", which takes {v['tensor_seconds']} at {v['bandwidth']}" if "tensor_seconds" in v else ""
    return f"Each GPU sends {sent} per micro-batch at tensor degree {v['tensor_degree']}{time}."


def _pipeline(v: View) -> str:
    if v.lead == "activation_bytes":
        return f"{v['activation_bytes']} of activations cross each stage boundary per micro-batch, each way."
    return (
        f"The bubble is {v['bubble']} of the ideal compute time ({v['idle_share']} of the whole step), "
        f"with {v['stages']} stages and {v['micro_batches']} micro-batches."
    )


def _training(v: View) -> str:
    job = f"Training {v.subject()} on {v['training_tokens']} tokens"
    if v.lead == "training_flops":
        return f"{job} takes {v['training_flops']}."
    basis = f"{v['training_flops']} at {v['achieved_flops']} achieved per GPU"
    if v.lead == "gpus_needed":
        return f"{job} within {v['target_seconds']} needs {v.counted('gpus_needed', 'GPU')}: {basis}."
    if v.lead == "gpu_hours":
        return f"{job} takes {v['gpu_hours']} GPU-hours: {basis}."
    time = _with_days(v, "training_seconds")
    return f"{job} takes {time} on {v.counted('gpus', 'GPU')}: {basis}, or {v['gpu_hours']} GPU-hours."


def _with_days(v: View, name: str) -> str:
    vague = v[name].endswith(("weeks", "months", "years"))
    return f"{v[name]} ({show(v.value(name), 'time', 'days')})" if vague else v[name]


def _stragglers(v: View) -> str:
    some = f"at least one of {v['gpus']} is slow is {v['straggler_chance']}"
    none = f"none is slow is {v['clean_chance']}"
    first, second = (none, some) if v.lead == "clean_chance" else (some, none)
    return (
        f"The chance that {first}, if each is slow {v['slow_chance']} of the time, independently. The chance that "
        f"{second}."
    )


def _failures(v: View) -> str:
    mtbf = f"The cluster fails once every {_with_days(v, 'mtbf')} on average (its MTBF)."
    if "failure_chance" not in v:
        return mtbf + (f" That is {v['gpu_mtbf']} per GPU." if "gpu_mtbf" in v.results else "")
    chance = (
        f"The chance of a failure within {v['duration']} is {v['failure_chance']}, and of none {v['survival_chance']}."
    )
    count = f"Expect {v['failures']} failures in {v['duration']}."
    return " ".join({"failure_chance": [chance, mtbf], "failures": [count, mtbf]}.get(v.lead, [mtbf, chance, count]))


def _checkpoint(v: View) -> str:
    parts = {}
    if "checkpoint_each" in v.results:
        each = f"{v.counted('checkpoint_each', 'byte')} per parameter"
        parts["checkpoint_bytes"] = f"A checkpoint of {v.subject()} is {v['checkpoint_bytes']}, at {each}."
    if v.lead == "write_bandwidth":
        parts[v.lead] = f"Writing {v['checkpoint_bytes']} in {v['write_seconds']} needs {v['write_bandwidth']}."
    elif "write_bandwidth" in v:
        parts["write_seconds"] = (
            f"Writing {v['checkpoint_bytes']} takes {v['write_seconds']} at {v['write_bandwidth']}."
        )
    if "overhead" in v:
        every = f" every {v['interval']}" if "interval" in v else " at the best interval"
        parts["overhead"] = f"Saving takes {v['overhead']} of the time: {v['write_seconds']}{every}."
    if "best_interval" in v:
        daly = f" (Daly's: {v['daly_interval']})" if v.value("daly_interval") > 0 else ""
        parts["best_interval"] = (
            f"The best interval is {v['best_interval']} by Young's formula{daly}, for a save of "
            f"{v['write_seconds']} and a cluster MTBF of {v['mtbf']}."
        )
        parts["lost_share"] = f"Saving and redoing lost work cost about {v['lost_share']} of the time."
        if v.value("write_seconds") > v.value("mtbf") / 2:
            parts["lost_share"] = "The formula needs saves far shorter than the MTBF, so it is only a rough guide here."
    return (
        " ".join(sorted(parts.values(), key=lambda text: text != parts.get(v.lead)))
        or f"{QUANTITIES[v.lead].title}: {v[v.lead]}."
    )


def _convert(v: View) -> str:
    return f"{digits(v.value('value'), 9)} {v['from_unit']} is {v['converted']}."


SENTENCES: dict[str, Callable[[View], str]] = {
    "model_size": _model_size,
    "traffic": _traffic,
    "ranks": _ranks,
    "cluster": _cluster,
    "penalty": _penalty,
    "memory": _memory,
    "kv_cache": _kv_cache,
    "decode": _decode,
    "tensor_parallel": _tensor,
    "pipeline": _pipeline,
    "training_time": _training,
    "stragglers": _stragglers,
    "failures": _failures,
    "checkpoint": _checkpoint,
    "convert": _convert,
}
