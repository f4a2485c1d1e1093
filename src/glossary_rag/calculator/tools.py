"""The tools: the inputs that each takes, and the results that it reports, the one asked for first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from glossary_rag.calculator.quantities import TRAINING_SCHEMES
from glossary_rag.calculator.solver import Sheet


@dataclass(frozen=True)
class Spec:
    description: str
    inputs: list[str]
    results: Callable[[Sheet], list[str]]
    finds: Mapping[str, str] = field(default_factory=dict)  # what `find` may be, and the result that then leads
    defaults: Mapping[str, Any] = field(default_factory=dict)  # reported as assumed when they are used
    neutral: Mapping[str, Any] = field(default_factory=dict)  # defaults that say nothing worth reporting
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def _model_size(s: Sheet) -> list[str]:
    return ["p_bytes", "parameters", "bytes_per_weight"]


def _traffic(s: Sheet) -> list[str]:
    sized = s["find"] != "multiple" or s.has("parameters", "model", "p_bytes")
    counted = s.has("scheme") and s.has("gpus", "nodes")
    exact = counted or s["method"] != "plain"
    if not sized:
        return ["ring_multiple", "multiple"] if s["method"] == "ring" else ["multiple", *["ring_multiple"] * exact]
    names = ["traffic_bytes", "multiple", "p_bytes"]
    if s["find"] == "bandwidth":
        return [*names, "needed_bandwidth", *["ring_bytes"] * (s["method"] == "ring")]
    names += ["seconds", "bandwidth", *["link"] * (s.has("link") or not s.has("bandwidth"))]
    if s.inputs.get("scheme") == "HSDP":
        names += ["replica_bytes", "replica_seconds", *["inside_bytes", "across_bytes"] * counted]
    elif exact:
        names += ["ring_bytes", "ring_multiple", "ring_seconds", "gpus"]
        leaves_node = s["nodes"] > 1 and not (s.has("link") and s.catalog.links[s["link"]].inside)
        if s["method"] == "parallel rings":
            names += ["parallel_rings_seconds"]
        elif s["method"] == "hierarchical" or (leaves_node and s.inputs.get("scheme") != "broadcast"):
            names += ["hierarchical_seconds", "overlapped_seconds", "inside_seconds", "across_seconds"]
            names += ["inside_bytes", "across_bytes"]
    elif "link" in s.assumed or not s.has("link", "bandwidth", "between_bandwidth", "other_rank", "gpus", "nodes"):
        names += ["between_seconds", "between_bandwidth"]
    names += ["run_bytes", "run_seconds"] * s.has("steps")
    names += ["communication_share"] * s.has("compute_seconds")
    names += ["cluster_traffic_bytes"] * (s["find"] == "cluster bytes")
    return names


def _cluster(s: Sheet) -> list[str]:
    names = ["gpus", "nodes", "gpus_per_node", "highest_rank"]
    return names + ["data_degree"] * s.has("tensor_degree", "stages", "data_degree")


def _ranks(s: Sheet) -> list[str]:
    if s.has("node") and not s.has("rank", "local_rank"):
        return ["first_rank", "last_rank", "node", "gpus_per_node"]
    names = ["node", "rank", "local_rank", "gpus_per_node"]
    if not s.has("other_rank"):
        return names
    names = ["same_node", *names, "other_rank", "other_node", "other_local_rank", "link", "bandwidth"]
    return names if s["same_node"] else [*names, "inside_bandwidth", "penalty"]


def _memory(s: Sheet) -> list[str]:
    if s["find"] == "largest model":
        return ["largest_parameters", "bytes_per_parameter", "card_bytes"]
    names = ["total_bytes", "bytes_per_parameter", "card_bytes", "cards_needed", "nodes_needed"]
    per_gpu = ["per_gpu_bytes", "weights_bytes", "gradients_bytes", "optimizer_bytes", "fits", "spare_bytes"]
    if s["find"] in ("cards", "nodes") and s.has("scheme") and not s.has("gpus", "nodes"):
        return [*names, "unsharded_bytes"]
    return per_gpu + names if s.has("scheme") else names + per_gpu


def _kv_cache(s: Sheet) -> list[str]:
    if s["find"] in ("tokens", "sequences"):
        return ["kv_token_bytes", "free_bytes"]
    if s["find"] == "with weights":
        return ["kv_bytes", "kv_token_bytes", "p_bytes", "cluster_bytes"]
    return ["kv_bytes", "kv_token_bytes"] if s.has("tokens") else ["kv_token_bytes"]


def _tensor(s: Sheet) -> list[str]:
    whole = ["tensor_bytes", "tensor_seconds", "bandwidth"] * s.has("layers", "model")
    return [*whole, "layer_bytes", "activation_bytes"]


def _pipeline(s: Sheet) -> list[str]:
    return ["bubble", "idle_share"] if s["find"] == "bubble" else ["activation_bytes"]


def _training(s: Sheet) -> list[str]:
    if s["find"] == "flops":
        return ["training_flops"]
    timed = s["find"] == "time" or (s["find"] == "GPU-hours" and s.has("gpus", "nodes"))
    return ["training_flops", *["training_seconds", "gpus"] * timed, "gpu_hours", "achieved_flops"]


def _failures(s: Sheet) -> list[str]:
    if s.has("failures"):
        return ["mtbf", *["gpu_mtbf"] * s.has("gpus", "nodes")]
    return ["mtbf", *["failure_chance", "survival_chance", "failures"] * s.has("duration")]


def _checkpoint(s: Sheet) -> list[str]:
    fails = s.has("mtbf", "gpu_mtbf", "node_mtbf", "failures") or s["find"] == "interval"
    timed = s.has("write_seconds", "write_bandwidth", "interval") or fails
    sized = not s.has("write_seconds") or s.inputs.get("find") in ("size", "bandwidth")
    names = ["checkpoint_bytes"] * sized + ["checkpoint_each"] * (sized and not s.has("checkpoint_bytes"))
    if s["find"] == "size" and not timed:
        return names
    names += ["write_seconds"] * timed + ["overhead", "interval"] * s.has("interval")
    return names + ["best_interval", "daly_interval", "mtbf", "lost_share"] * fails


SIZE = ["model", "parameters", "precision", "bytes_per_weight", "p_bytes"]
WORLD = ["gpus", "nodes", "gpus_per_node"]
WIRES = ["gpu", "inside_bandwidth", "between_bandwidth"]
SHAPE = ["layers", "heads", "kv_heads", "head_size", "hidden_size"]
CACHE = [*SHAPE, "kv_precision", "kv_token_bytes", "tokens", "batch"]
MTBF = ["mtbf", "gpu_mtbf", "node_mtbf", "failures", "duration", *WORLD]
ACTIVATIONS = ["model", "hidden_size", "tokens", "batch", "precision"]

SPECS = {
    "model_size": Spec(
        "P, one copy of the parameters in bytes, or the parameter count from a size.",
        SIZE,
        _model_size,
        {"bytes": "p_bytes", "parameters": "parameters"},
    ),
    "traffic": Spec(
        "Traffic per step: the data that a GPU sends, and its time, for a multiple of P, a collective or a scheme.",
        [
            *SIZE,
            *["multiple", "scheme", "link", "bandwidth", *WORLD, *WIRES, "method", "target_seconds"],
            *["gradient_precision", "micro_batches", "sync_every_micro_batch", "keep_gathered"],
            *["efficiency", "steps", "compute_seconds", "rank", "other_rank"],
        ],
        _traffic,
        {
            "bytes": "traffic_bytes",
            "time": "seconds",
            "multiple": "multiple",
            "bandwidth": "needed_bandwidth",
            "cluster bytes": "cluster_traffic_bytes",
        },
        neutral={"method": "plain", "micro_batches": 1, "efficiency": 1.0, "link": "NVLink"},
    ),
    "ranks": Spec(
        "A rank's node and local rank, the ranks on a node, or the link between two ranks.",
        ["rank", "other_rank", "node", "local_rank", *WORLD, *WIRES],
        _ranks,
    ),
    "cluster": Spec(
        "World size, nodes needed, GPUs per node, or the memory of all GPUs.",
        [*WORLD, "gpu", "card_bytes", "tensor_degree", "stages", "data_degree"],
        _cluster,
        {
            "world size": "gpus",
            "nodes": "nodes",
            "GPUs per node": "gpus_per_node",
            "highest rank": "highest_rank",
            "memory": "cluster_bytes",
            "crossings": "node_crossings",
            "data degree": "data_degree",
        },
        neutral={"tensor_degree": 1, "stages": 1},
    ),
    "penalty": Spec(
        "How much slower the link between nodes is than the one inside a node.",
        WIRES,
        lambda s: ["penalty", "inside_bandwidth", "between_bandwidth"],
    ),
    "memory": Spec(
        "Memory for weights or training state: what a GPU holds, whether it fits, and the cards that it needs.",
        [
            *SIZE,
            "holding",
            "scheme",
            *WORLD,
            "gpu",
            "card_bytes",
            "gradient_precision",
            "bytes_per_parameter",
            "total_bytes",
        ],
        _memory,
        {
            "bytes": "",
            "per GPU": "per_gpu_bytes",
            "cards": "cards_needed",
            "nodes": "nodes_needed",
            "fits": "fits",
            "largest model": "largest_parameters",
        },
        neutral={"holding": "training state", "gpus": 1},
        choices={"scheme": tuple(TRAINING_SCHEMES)},
    ),
    "kv_cache": Spec(
        "The size of the KV cache, or how much of it fits.",
        [*SIZE, *CACHE, *WORLD, "gpu", "card_bytes", "free_bytes"],
        _kv_cache,
        {"bytes": "", "with weights": "serving_bytes", "tokens": "most_tokens", "sequences": "most_sequences"},
        defaults={"kv_precision": "16-bit", "batch": 1, "gpus": 1},
    ),
    "decode": Spec(
        "The most tokens per second that memory bandwidth allows.",
        [*SIZE, "gpu", "hbm_bandwidth", *WORLD, "kv_sequence_bytes", *CACHE],
        lambda s: ["tokens_per_second", "token_seconds", "serving_bytes", "hbm_bandwidth", "gpus"],
        {"speed": "tokens_per_second", "time": "token_seconds"},
        defaults={"kv_precision": "16-bit", "batch": 1, "gpus": 1, "kv_sequence_bytes": 0.0},
    ),
    "tensor_parallel": Spec(
        "Activation traffic per GPU per micro-batch under tensor parallelism.",
        [*ACTIVATIONS, "layers", "tensor_degree", "recompute", "link", "bandwidth", "gpu"],
        _tensor,
        defaults={"batch": 1, "link": "NVLink"},
    ),
    "pipeline": Spec(
        "The pipeline bubble, or the activations that cross a stage boundary.",
        ["stages", "micro_batches", *ACTIVATIONS],
        _pipeline,
        {"bubble": "bubble", "bytes": "activation_bytes"},
        defaults={"batch": 1},
    ),
    "training_time": Spec(
        "Training time, compute, GPU-hours, or the GPUs needed to meet a deadline.",
        [
            "model",
            "parameters",
            "training_tokens",
            *WORLD,
            "gpu",
            "peak_flops",
            "mfu",
            "achieved_flops",
            "recompute",
            "target_seconds",
        ],
        _training,
        {"time": "training_seconds", "flops": "training_flops", "GPU-hours": "gpu_hours", "GPUs": "gpus_needed"},
    ),
    "stragglers": Spec(
        "The chance that at least one rank is slow in a step.",
        [*WORLD, "slow_chance"],
        lambda s: ["straggler_chance", "clean_chance", "gpus"],
        {"some slow": "straggler_chance", "none slow": "clean_chance"},
        defaults={"slow_chance": 0.05},
    ),
    "failures": Spec(
        "A cluster's mean time between failures, and the chance of one during a run.",
        MTBF,
        _failures,
        {"MTBF": "mtbf", "chance": "failure_chance", "count": "failures"},
    ),
    "checkpoint": Spec(
        "Checkpoint size, write time, overhead and the best interval.",
        [*SIZE, "saving", "checkpoint_each", "checkpoint_bytes", "write_bandwidth", "write_seconds", "interval", *MTBF],
        _checkpoint,
        {
            "size": "checkpoint_bytes",
            "time": "write_seconds",
            "overhead": "overhead",
            "interval": "best_interval",
            "bandwidth": "write_bandwidth",
        },
        defaults={"saving": "weights and optimizer state"},
    ),
    "convert": Spec("A size or a speed in another unit.", ["value", "from_unit"], lambda s: ["converted"]),
}
