"""Every formula, once. Of several for one quantity, the first whose condition holds is used.

docs/calculator.md gives their assumptions and sources.
"""

import math

from glossary_rag.calculator.quantities import PRECISIONS, SCHEMES
from glossary_rag.calculator.solver import Formula as F
from glossary_rag.calculator.solver import Sheet, any_given, given

GB = 1e9


def _ceil(value: float) -> int:
    """Round up, forgiving floating-point dust: 14.000000000000002 cards are 14."""
    return math.ceil(value * (1 - 1e-12))


def _floor(value: float) -> int:
    return math.floor(value * (1 + 1e-12))


def _scaled(value: float | None, scale: float) -> float | None:
    return None if value is None else value * scale


def _ring(ranks: int) -> float:
    """The share of a payload that one pass round a ring sends."""
    return (ranks - 1) / ranks


def _passes(scheme: str, what: str, micro_batches: int, *, sync: bool = False, keep: bool = False) -> int:
    row = SCHEMES[scheme]
    weight_passes = min(row.weight_passes, 1) if keep else row.weight_passes
    once = weight_passes if what == "weights" else row.gradient_passes
    return once * (micro_batches if what in row.every_micro_batch or (sync and what == "gradients") else 1)


def _stated_link_is(sheet: Sheet, *, inside: bool) -> bool:
    return sheet.has("link") and sheet.catalog.links[sheet["link"]].inside == inside


def _holds(sheet: Sheet, *parts: str) -> bool:
    return sheet["holding"] in parts


def _is_sharded(sheet: Sheet, part: str) -> bool:
    # With no scheme named, whatever is held is split evenly.
    return not sheet.has("scheme") or part in SCHEMES[sheet["scheme"]].shards


# A table reads best with one formula to a row.
# fmt: off
MODEL = [
    F("parameters", "{model}", lambda catalog, model: catalog.models[model].parameters, given("model")),
    F("parameters", "{p_bytes} / {bytes_per_weight} bytes",
      lambda p_bytes, bytes_per_weight: p_bytes / bytes_per_weight, given("p_bytes")),
    F("parameters", "{total_bytes} / {bytes_per_parameter} bytes",
      lambda total_bytes, bytes_per_parameter: total_bytes / bytes_per_parameter, given("total_bytes")),
    F("bytes_per_weight", "{p_bytes} / {parameters}",
      lambda p_bytes, parameters: p_bytes / parameters, given("p_bytes", "parameters")),
    F("bytes_per_weight", "", lambda precision: PRECISIONS[precision]),
    F("p_bytes", "{parameters} parameters × {bytes_per_weight} bytes",
      lambda parameters, bytes_per_weight: parameters * bytes_per_weight),
    F("layers", "{model}", lambda catalog, model: catalog.models[model].layers, given("model")),
    F("heads", "{model}", lambda catalog, model: catalog.models[model].heads, given("model")),
    F("kv_heads", "{model}", lambda catalog, model: catalog.models[model].kv_heads, given("model")),
    F("kv_heads", "one for each of {heads} heads", lambda heads: heads, given("heads")),
    F("head_size", "{model}", lambda catalog, model: catalog.models[model].head_size, given("model")),
    F("head_size", "{hidden_size} / {heads} heads",
      lambda hidden_size, heads: hidden_size / heads, given("hidden_size")),
    F("hidden_size", "{heads} heads × {head_size}",
      lambda heads, head_size: heads * head_size, any_given("model", "head_size")),
]

CLUSTER = [
    F("gpus", "{nodes} nodes × {gpus_per_node} GPUs",
      lambda nodes, gpus_per_node: nodes * gpus_per_node, given("nodes")),
    F("gpus", "{data_degree} data × {tensor_degree} tensor × {stages} pipeline",
      lambda data_degree, tensor_degree, stages: data_degree * tensor_degree * stages, given("data_degree")),
    F("data_degree", "{gpus} GPUs / ({tensor_degree} tensor × {stages} pipeline)",
      lambda gpus, tensor_degree, stages: gpus // (tensor_degree * stages)),
    F("gpus_per_node", "{gpus} GPUs / {nodes} nodes, rounded up",
      lambda gpus, nodes: _ceil(gpus / nodes), given("gpus", "nodes")),
    F("nodes", "{gpus} GPUs / {gpus_per_node} per node, rounded up",
      lambda gpus, gpus_per_node: _ceil(gpus / gpus_per_node)),
    F("highest_rank", "{gpus} − 1", lambda gpus: gpus - 1),
    F("node_crossings", "one out of each of {nodes} nodes", lambda nodes: nodes if nodes > 1 else 0),
    F("card_bytes", "{gpu}", lambda catalog, gpu: catalog.gpus[gpu].memory_gb * GB, given("gpu")),
    F("cluster_bytes", "{gpus} GPUs × {card_bytes}", lambda gpus, card_bytes: gpus * card_bytes),
    F("rank", "node {node} × {gpus_per_node} + local rank {local_rank}",
      lambda node, gpus_per_node, local_rank: node * gpus_per_node + local_rank, given("node", "local_rank")),
    F("node", "rank {rank} / {gpus_per_node}, rounded down", lambda rank, gpus_per_node: rank // gpus_per_node),
    F("other_node", "rank {other_rank} / {gpus_per_node}, rounded down",
      lambda other_rank, gpus_per_node: other_rank // gpus_per_node),
    F("local_rank", "{rank} mod {gpus_per_node}", lambda rank, gpus_per_node: rank % gpus_per_node),
    F("other_local_rank", "{other_rank} mod {gpus_per_node}",
      lambda other_rank, gpus_per_node: other_rank % gpus_per_node),
    F("first_rank", "node {node} × {gpus_per_node}", lambda node, gpus_per_node: node * gpus_per_node),
    F("last_rank", "{first_rank} + {gpus_per_node} − 1, within {gpus} ranks",
      lambda first_rank, gpus_per_node, gpus: min(first_rank + gpus_per_node, gpus) - 1, given("gpus")),
    F("last_rank", "{first_rank} + {gpus_per_node} − 1",
      lambda first_rank, gpus_per_node: first_rank + gpus_per_node - 1),
    F("same_node", "", lambda node, other_node: node == other_node),
]

LINKS = [
    F("link", "the link from node {node} to node {other_node}",
      lambda node, other_node: "NVLink" if node == other_node else "InfiniBand", given("other_rank")),
    F("link", "", lambda: "NVLink", lambda s: s.inputs.get("scheme") == "HSDP"),
    F("link", "the slowest link among {nodes} node(s)",
      lambda nodes: "NVLink" if nodes == 1 else "InfiniBand", any_given("gpus", "nodes")),
    F("link", "", lambda: "InfiniBand", given("between_bandwidth")),
    F("bandwidth", "{link}", lambda catalog, link: _scaled(catalog.links[link].gb_s, GB)),
    F("bandwidth", "", lambda inside_bandwidth: inside_bandwidth, lambda s: s.catalog.links[s["link"]].inside),
    F("bandwidth", "", lambda between_bandwidth: between_bandwidth),
    F("inside_bandwidth", "", lambda bandwidth: bandwidth,
      lambda s: s.has("bandwidth") and _stated_link_is(s, inside=True)),
    F("inside_bandwidth", "", lambda catalog, link: _scaled(catalog.links[link].gb_s, GB),
      lambda s: _stated_link_is(s, inside=True)),
    F("inside_bandwidth", "{gpu}", lambda catalog, gpu: _scaled(catalog.gpus[gpu].link_gb_s, GB), given("gpu")),
    F("between_bandwidth", "", lambda bandwidth: bandwidth,
      lambda s: s.has("bandwidth") and not _stated_link_is(s, inside=True)),
    F("between_bandwidth", "", lambda catalog, link: _scaled(catalog.links[link].gb_s, GB),
      lambda s: _stated_link_is(s, inside=False)),
    F("penalty", "{inside_bandwidth} / {between_bandwidth}",
      lambda inside_bandwidth, between_bandwidth: inside_bandwidth / between_bandwidth),
]

TRAFFIC = [
    F("gradient_copies", "{gradient_precision} / {bytes_per_weight} bytes per weight",
      lambda gradient_precision, bytes_per_weight: PRECISIONS[gradient_precision] / bytes_per_weight,
      given("gradient_precision")),
    F("gradient_copies", "", lambda: 1.0),
    F("weight_passes", "", lambda scheme, micro_batches, keep_gathered:
      _passes(scheme, "weights", micro_batches, keep=keep_gathered)),
    F("gradient_passes", "", lambda scheme, micro_batches, sync_every_micro_batch:
      _passes(scheme, "gradients", micro_batches, sync=sync_every_micro_batch)),
    F("multiple", "{scheme}: weights {weight_passes} × 1P + gradients {gradient_passes} × {gradient_copies}",
      lambda scheme, weight_passes, gradient_passes, gradient_copies:
      weight_passes + gradient_passes * gradient_copies, given("scheme")),
    F("multiple", "", lambda: 1.0),
    F("traffic_bytes", "one GPU has nobody to send to", lambda: 0.0,
      lambda s: s.has("scheme") and s.inputs.get("gpus") == 1),
    F("traffic_bytes", "{multiple} with P of {p_bytes}", lambda multiple, p_bytes: multiple * p_bytes),
    F("seconds", "{traffic_bytes} / ({bandwidth} × {efficiency})",
      lambda traffic_bytes, bandwidth, efficiency: traffic_bytes / (bandwidth * efficiency), given("efficiency")),
    F("seconds", "{traffic_bytes} / {bandwidth}", lambda traffic_bytes, bandwidth: traffic_bytes / bandwidth),
    F("between_seconds", "{traffic_bytes} / {between_bandwidth}", lambda traffic_bytes, between_bandwidth, efficiency:
      traffic_bytes / (between_bandwidth * efficiency)),
    F("needed_bandwidth", "{ring_bytes} / {target_seconds}", lambda ring_bytes, target_seconds, efficiency:
      ring_bytes / target_seconds / efficiency, lambda s: s["method"] == "ring"),
    F("needed_bandwidth", "{traffic_bytes} / {target_seconds}", lambda traffic_bytes, target_seconds, efficiency:
      traffic_bytes / target_seconds / efficiency),
    F("communication_share", "{seconds} / ({seconds} + {compute_seconds})",
      lambda seconds, compute_seconds: seconds / (seconds + compute_seconds)),
    F("run_bytes", "{traffic_bytes} × {steps} steps", lambda traffic_bytes, steps: traffic_bytes * steps),
    F("run_seconds", "{seconds} × {steps} steps", lambda seconds, steps: seconds * steps),
    F("cluster_traffic_bytes", "{traffic_bytes} × {gpus} GPUs", lambda traffic_bytes, gpus: traffic_bytes * gpus),
    F("ring_multiple", "", lambda multiple: multiple, lambda s: s.inputs.get("scheme") == "broadcast"),
    F("ring_multiple", "{multiple} × ({shards} − 1) / {shards}", lambda multiple, shards: multiple * _ring(shards)),
    F("ring_bytes", "{ring_multiple} with P of {p_bytes}", lambda ring_multiple, p_bytes: ring_multiple * p_bytes),
    F("ring_seconds", "{ring_bytes} / {bandwidth}",
      lambda ring_bytes, bandwidth, efficiency: ring_bytes / (bandwidth * efficiency)),
    F("parallel_rings_seconds", "{ring_bytes} / min({inside_bandwidth}, {gpus_per_node} × {between_bandwidth})",
      lambda ring_bytes, inside_bandwidth, gpus_per_node, between_bandwidth, efficiency:
      ring_bytes / (min(inside_bandwidth, gpus_per_node * between_bandwidth) * efficiency)),
    F("replica_bytes", "2 × {gradient_copies} with P of {p_bytes} / {gpus_per_node} GPUs per node",
      lambda gradient_copies, p_bytes, gpus_per_node: 2 * gradient_copies * p_bytes / gpus_per_node),
    F("replica_seconds", "{replica_bytes} / {between_bandwidth}", lambda replica_bytes, between_bandwidth, efficiency:
      replica_bytes / (between_bandwidth * efficiency)),
    F("inside_bytes", "{traffic_bytes} × ({gpus_per_node} − 1) / {gpus_per_node}",
      lambda traffic_bytes, gpus_per_node: traffic_bytes * _ring(gpus_per_node)),
    F("across_bytes", "{replica_bytes} × ({nodes} − 1) / {nodes}",
      lambda replica_bytes, nodes: replica_bytes * _ring(nodes), lambda s: s.inputs.get("scheme") == "HSDP"),
    F("across_bytes", "{traffic_bytes} × ({nodes} − 1) / {nodes} / {gpus_per_node}",
      lambda traffic_bytes, nodes, gpus_per_node: traffic_bytes * _ring(nodes) / gpus_per_node),
    F("inside_seconds", "{inside_bytes} / {inside_bandwidth}",
      lambda inside_bytes, inside_bandwidth, efficiency: inside_bytes / (inside_bandwidth * efficiency)),
    F("across_seconds", "{across_bytes} / {between_bandwidth}",
      lambda across_bytes, between_bandwidth, efficiency: across_bytes / (between_bandwidth * efficiency)),
    F("hierarchical_seconds", "{inside_seconds} + {across_seconds}",
      lambda inside_seconds, across_seconds: inside_seconds + across_seconds),
    F("overlapped_seconds", "max({inside_seconds}, {across_seconds})",
      lambda inside_seconds, across_seconds: max(inside_seconds, across_seconds)),
]

MODEL_PARALLEL = [
    F("activation_bytes", "{batch} × {tokens} tokens × {hidden_size} × {bytes_per_weight} bytes",
      lambda batch, tokens, hidden_size, bytes_per_weight: batch * tokens * hidden_size * bytes_per_weight),
    F("layer_bytes", "6 all-reduces × 2 × {activation_bytes} × ({tensor_degree} − 1) / {tensor_degree}",
      lambda activation_bytes, tensor_degree: 12 * activation_bytes * _ring(tensor_degree), lambda s: s["recompute"]),
    F("layer_bytes", "4 all-reduces × 2 × {activation_bytes} × ({tensor_degree} − 1) / {tensor_degree}",
      lambda activation_bytes, tensor_degree: 8 * activation_bytes * _ring(tensor_degree)),
    F("tensor_bytes", "{layer_bytes} × {layers} layers", lambda layer_bytes, layers: layer_bytes * layers),
    F("tensor_seconds", "{tensor_bytes} / {bandwidth}", lambda tensor_bytes, bandwidth: tensor_bytes / bandwidth),
    F("bubble", "({stages} stages − 1) / {micro_batches} micro-batches",
      lambda stages, micro_batches: (stages - 1) / micro_batches),
    F("idle_share", "{bubble} / (100% + {bubble})", lambda bubble: bubble / (1 + bubble)),
]

MEMORY = [
    F("weights_each", "", lambda: 0.0, lambda s: _holds(s, "gradients", "optimizer state")),
    F("weights_each", "", lambda bytes_per_parameter: bytes_per_parameter,
      lambda s: _holds(s, "weights") and s.has("bytes_per_parameter")),
    F("weights_each", "", lambda bytes_per_weight: bytes_per_weight, lambda s: _holds(s, "weights")),
    # Mixed-precision training keeps 16-bit weights, whatever the model is served in.
    F("weights_each", "", lambda bytes_per_weight: max(bytes_per_weight, 2.0)),
    F("gradients_each", "", lambda: 0.0, lambda s: _holds(s, "weights", "optimizer state")),
    F("gradients_each", "", lambda gradient_precision: PRECISIONS[gradient_precision], given("gradient_precision")),
    F("gradients_each", "", lambda bytes_per_weight: max(bytes_per_weight, 2.0)),
    F("optimizer_each", "", lambda: 0.0, lambda s: _holds(s, "weights", "gradients")),
    F("optimizer_each", "{bytes_per_parameter} − {weights_each} weights − {gradients_each} gradients",
      lambda bytes_per_parameter, weights_each, gradients_each: bytes_per_parameter - weights_each - gradients_each,
      given("bytes_per_parameter")),
    F("optimizer_each", "two fp32 Adam moments", lambda: 8.0, lambda s: s["bytes_per_weight"] >= 4),
    F("optimizer_each", "an fp32 master copy and two Adam moments", lambda: 12.0),
    F("bytes_per_parameter", "{weights_each} weights + {gradients_each} gradients + {optimizer_each} optimizer",
      lambda weights_each, gradients_each, optimizer_each: weights_each + gradients_each + optimizer_each),
    F("total_bytes", "{parameters} parameters × {bytes_per_parameter} bytes",
      lambda parameters, bytes_per_parameter: parameters * bytes_per_parameter),
    F("shards", "", lambda gpus, gpus_per_node: min(gpus, gpus_per_node),
      lambda s: s.inputs.get("scheme") == "HSDP" and s.has("gpus")),
    F("shards", "", lambda gpus_per_node: gpus_per_node, lambda s: s.inputs.get("scheme") == "HSDP"),
    F("shards", "", lambda gpus: gpus),
    F("sharded_each", "", lambda bytes_per_parameter: bytes_per_parameter, lambda s: not s.has("scheme")),
    F("sharded_each", "what {scheme} shards", lambda scheme, weights_each, gradients_each, optimizer_each: sum(
        each for part, each in (("weights", weights_each), ("gradients", gradients_each), ("optimizer", optimizer_each))
        if part in SCHEMES[scheme].shards)),
    F("unsharded_bytes", "", lambda parameters, bytes_per_parameter, sharded_each:
      parameters * (bytes_per_parameter - sharded_each)),
    F("weights_bytes", "{parameters} × {weights_each} bytes / {shards}",
      lambda parameters, weights_each, shards: parameters * weights_each / shards,
      lambda s: _is_sharded(s, "weights")),
    F("weights_bytes", "{parameters} × {weights_each} bytes", lambda parameters,
        weights_each: parameters * weights_each),
    F("gradients_bytes", "{parameters} × {gradients_each} bytes / {shards}",
      lambda parameters, gradients_each, shards: parameters * gradients_each / shards,
      lambda s: _is_sharded(s, "gradients")),
    F("gradients_bytes", "{parameters} × {gradients_each} bytes",
      lambda parameters, gradients_each: parameters * gradients_each),
    F("optimizer_bytes", "{parameters} × {optimizer_each} bytes / {shards}",
      lambda parameters, optimizer_each, shards: parameters * optimizer_each / shards,
      lambda s: _is_sharded(s, "optimizer")),
    F("optimizer_bytes", "{parameters} × {optimizer_each} bytes",
      lambda parameters, optimizer_each: parameters * optimizer_each),
    F("per_gpu_bytes", "{weights_bytes} + {gradients_bytes} + {optimizer_bytes}",
      lambda weights_bytes, gradients_bytes, optimizer_bytes: weights_bytes + gradients_bytes + optimizer_bytes),
    F("spare_bytes", "{card_bytes} − {per_gpu_bytes}", lambda card_bytes, per_gpu_bytes: card_bytes - per_gpu_bytes),
    F("fits", "", lambda card_bytes, per_gpu_bytes: per_gpu_bytes <= card_bytes * (1 + 1e-12)),
    F("cards_needed", "", lambda: 1, lambda s: s["total_bytes"] <= s["card_bytes"]),
    # 0 stands for "no number of cards is enough".
    F("cards_needed", "", lambda: 0, lambda s: s["unsharded_bytes"] >= s["card_bytes"]),
    F("cards_needed", "({total_bytes} − {unsharded_bytes}) / ({card_bytes} − {unsharded_bytes}), rounded up",
      lambda total_bytes, unsharded_bytes, card_bytes:
      _ceil((total_bytes - unsharded_bytes) / (card_bytes - unsharded_bytes)), lambda s: s["unsharded_bytes"]),
    F("cards_needed", "{total_bytes} / {card_bytes}, rounded up",
      lambda total_bytes, card_bytes: _ceil(total_bytes / card_bytes)),
    F("nodes_needed", "{cards_needed} cards / {gpus_per_node} per node, rounded up",
      lambda cards_needed, gpus_per_node: _ceil(cards_needed / gpus_per_node)),
    F("largest_parameters", "{card_bytes} / ({bytes_per_parameter} − {sharded_each} + {sharded_each} / {shards}) bytes",
      lambda card_bytes, bytes_per_parameter, sharded_each, shards:
      card_bytes / (bytes_per_parameter - sharded_each + sharded_each / shards)),
]

SERVING = [
    F("kv_token_bytes", "2 × {layers} layers × {kv_heads} KV heads × {head_size} × the bytes of {kv_precision}",
      lambda layers, kv_heads, head_size, kv_precision: 2 * layers * kv_heads * head_size * PRECISIONS[kv_precision]),
    F("kv_sequence_bytes", "{kv_token_bytes} × {tokens} tokens",
      lambda kv_token_bytes, tokens: kv_token_bytes * tokens, given("tokens")),
    F("kv_bytes", "{kv_sequence_bytes} × {batch} sequence(s)",
      lambda kv_sequence_bytes, batch: kv_sequence_bytes * batch),
    F("serving_bytes", "{p_bytes} + {kv_bytes}", lambda p_bytes, kv_bytes: p_bytes + kv_bytes),
    F("free_bytes", "{cluster_bytes} − {p_bytes} of weights",
      lambda cluster_bytes, p_bytes: max(cluster_bytes - p_bytes, 0.0)),
    F("most_tokens", "{free_bytes} / {kv_token_bytes} / {batch} sequence(s), rounded down",
      lambda free_bytes, kv_token_bytes, batch: _floor(free_bytes / kv_token_bytes / batch)),
    F("most_sequences", "{free_bytes} / ({kv_token_bytes} × {tokens} tokens), rounded down",
      lambda free_bytes, kv_token_bytes, tokens: _floor(free_bytes / (kv_token_bytes * tokens))),
    F("hbm_bandwidth", "{gpu}", lambda catalog, gpu: _scaled(catalog.gpus[gpu].hbm_gb_s, GB)),
    F("token_seconds", "{serving_bytes} / ({gpus} × {hbm_bandwidth})",
      lambda serving_bytes, gpus, hbm_bandwidth: serving_bytes / (gpus * hbm_bandwidth)),
    F("tokens_per_second", "{batch} sequence(s) / {token_seconds}", lambda batch, token_seconds: batch / token_seconds),
]

TRAINING = [
    F("peak_flops", "{gpu}", lambda catalog, gpu: _scaled(catalog.gpus[gpu].tflops, 1e12)),
    F("achieved_flops", "{peak_flops} × {mfu} MFU", lambda peak_flops, mfu: peak_flops * mfu),
    # MFU counts only the model's own FLOPs, so recomputation never adds to a time that is based on it.
    F("training_flops", "8 × {parameters} parameters × {training_tokens} tokens",
      lambda parameters, training_tokens: 8.0 * parameters * training_tokens,
      lambda s: s["recompute"] and (s.has("achieved_flops") or s["find"] == "flops")),
    F("training_flops", "6 × {parameters} parameters × {training_tokens} tokens",
      lambda parameters, training_tokens: 6.0 * parameters * training_tokens),
    F("training_seconds", "{training_flops} / ({gpus} GPUs × {achieved_flops})",
      lambda training_flops, gpus, achieved_flops: training_flops / (gpus * achieved_flops)),
    F("gpu_hours", "{training_flops} / {achieved_flops} / 3600",
      lambda training_flops, achieved_flops: training_flops / achieved_flops / 3600),
    F("gpus_needed", "{training_flops} / ({achieved_flops} × {target_seconds}), rounded up",
      lambda training_flops, achieved_flops, target_seconds: _ceil(training_flops / achieved_flops / target_seconds)),
]

RELIABILITY = [
    F("clean_chance", "(1 − {slow_chance})^{gpus}", lambda slow_chance, gpus: (1 - slow_chance) ** gpus),
    F("straggler_chance", "1 − {clean_chance}", lambda clean_chance: 1 - clean_chance),
    F("mtbf", "{duration} / {failures} failures", lambda duration, failures: duration / failures, given("failures")),
    F("mtbf", "{node_mtbf} / {nodes} nodes", lambda node_mtbf, nodes: node_mtbf / nodes, given("node_mtbf")),
    F("mtbf", "{gpu_mtbf} / {gpus} GPUs", lambda gpu_mtbf, gpus: gpu_mtbf / gpus),
    F("gpu_mtbf", "{mtbf} × {gpus} GPUs", lambda mtbf, gpus: mtbf * gpus, any_given("mtbf", "failures")),
    F("failures", "{duration} / {mtbf}", lambda duration, mtbf: duration / mtbf),
    F("survival_chance", "e^(−{duration} / {mtbf})", lambda duration, mtbf: math.exp(-duration / mtbf)),
    F("failure_chance", "1 − {survival_chance}", lambda survival_chance: 1 - survival_chance),
    F("checkpoint_each", "", lambda bytes_per_weight: bytes_per_weight, lambda s: s["saving"] == "weights"),
    F("checkpoint_each", "an fp32 master copy and two Adam moments", lambda: 12.0,
      lambda s: s["saving"] == "optimizer state" or s["bytes_per_weight"] >= 4),
    F("checkpoint_each", "{bytes_per_weight} weights + 12 optimizer", lambda bytes_per_weight: bytes_per_weight + 12),
    F("checkpoint_bytes", "{parameters} parameters × {checkpoint_each} bytes",
      lambda parameters, checkpoint_each: parameters * checkpoint_each),
    F("write_seconds", "{checkpoint_bytes} / {write_bandwidth}",
      lambda checkpoint_bytes, write_bandwidth: checkpoint_bytes / write_bandwidth),
    F("write_bandwidth", "{checkpoint_bytes} / {write_seconds}",
      lambda checkpoint_bytes, write_seconds: checkpoint_bytes / write_seconds, given("write_seconds")),
    F("overhead", "{write_seconds} / {interval}", lambda write_seconds, interval: write_seconds / interval),
    F("best_interval", "√(2 × {write_seconds} × {mtbf})",
      lambda write_seconds, mtbf: math.sqrt(2 * write_seconds * mtbf)),
    F("daly_interval", "{best_interval} − {write_seconds}",
      lambda best_interval, write_seconds: best_interval - write_seconds),
    F("interval", "", lambda best_interval: best_interval, any_given("mtbf", "gpu_mtbf", "node_mtbf", "failures")),
    F("lost_share", "{overhead} + {interval} / (2 × {mtbf})",
      lambda overhead, interval, mtbf: overhead + interval / (2 * mtbf)),
]
# fmt: on

FORMULAS = [*MODEL, *CLUSTER, *LINKS, *TRAFFIC, *MODEL_PARALLEL, *MEMORY, *SERVING, *TRAINING, *RELIABILITY]
