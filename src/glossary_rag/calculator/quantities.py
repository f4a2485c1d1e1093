"""Every named quantity: its title, its kind of unit, and the values that it may take."""

from dataclasses import dataclass

from glossary_rag.calculator.units import BYTES, RATES, TIMES, Kind, show

PRECISIONS = {"16-bit": 2.0, "bf16": 2.0, "fp16": 2.0, "fp32": 4.0, "fp64": 8.0}
PRECISIONS |= {"8-bit": 1.0, "fp8": 1.0, "int8": 1.0, "4-bit": 0.5, "fp4": 0.5, "int4": 0.5}


@dataclass(frozen=True)
class Scheme:
    """How often a step sends the weights and the gradients, and which state each GPU holds only a shard of."""

    weight_passes: int
    gradient_passes: int
    every_micro_batch: tuple[str, ...] = ()
    shards: tuple[str, ...] = ()


_ALL_STATE = ("weights", "gradients", "optimizer")
_FULL_SHARD = Scheme(2, 1, ("weights", "gradients"), _ALL_STATE)
TRAINING_SCHEMES = {
    "DDP": Scheme(0, 2),
    "ZeRO-1": Scheme(1, 1, shards=("optimizer",)),
    "ZeRO-2": Scheme(1, 1, ("gradients",), ("gradients", "optimizer")),
    "ZeRO-3": _FULL_SHARD,
    "FSDP": _FULL_SHARD,
    "HSDP": _FULL_SHARD,
}
SCHEMES = {
    "all-reduce": Scheme(0, 2),
    "reduce-scatter": Scheme(0, 1),
    "all-gather": Scheme(1, 0),
    "reduce-scatter + all-gather": Scheme(1, 1),
    "broadcast": Scheme(1, 0),
    **TRAINING_SCHEMES,
}


@dataclass(frozen=True)
class Quantity:
    title: str
    kind: Kind
    phrase: str = "{}"  # how a value reads in a sentence
    choices: tuple[str, ...] = ()
    may_be_zero: bool = False
    example: str = ""  # offered when the value is missing

    def describe(self, value: float | str) -> str:
        if self.kind == "flag":
            return self.phrase if value else f"no {self.phrase}"
        return self.phrase.format(show(value, self.kind))


Q = Quantity
QUANTITIES = {
    # The model
    "model": Q("Model", "name"),
    "parameters": Q("Parameters", "large", "{} parameters", example="70B"),
    "precision": Q("Precision", "name", "{} weights", tuple(PRECISIONS)),
    "bytes_per_weight": Q("Bytes per weight", "number", "{} bytes per weight"),
    "p_bytes": Q("P", "bytes", "P = {}"),
    "gradient_precision": Q("Gradient precision", "name", "{} gradients", tuple(PRECISIONS)),
    "gradient_copies": Q("Size of the gradients", "copies"),
    "layers": Q("Layers", "count", "{} layers", example="32 layers, or a model such as Llama 3 8B"),
    "heads": Q("Attention heads", "count", "{} heads", example="32 heads"),
    "kv_heads": Q("KV heads", "count", "{} KV heads", example="8 KV heads"),
    "head_size": Q("Head size", "count", "head size {}", example="head size 128"),
    "hidden_size": Q("Hidden size", "count", "hidden size {}", example="hidden size 4096"),
    # The cluster
    "gpu": Q("GPU", "name", "{} GPUs"),
    "gpus": Q("World size", "count", "{} GPUs", example="64 GPUs"),
    "nodes": Q("Nodes", "count", "{} nodes", example="4 nodes"),
    "gpus_per_node": Q("GPUs per node", "count", "{} GPUs per node"),
    "highest_rank": Q("Highest rank", "count"),
    "cluster_bytes": Q("Memory of all GPUs", "bytes"),
    "node_crossings": Q("Hops of a ring that cross nodes", "count"),
    "rank": Q("Rank", "count", "rank {}", may_be_zero=True, example="rank 7"),
    "other_rank": Q("Other rank", "count", "to rank {}", may_be_zero=True),
    "node": Q("Node", "count", "node {}", may_be_zero=True),
    "other_node": Q("Node of the other rank", "count"),
    "local_rank": Q("Local rank", "count", "local rank {}", may_be_zero=True),
    "other_local_rank": Q("Local rank of the other rank", "count"),
    "first_rank": Q("First rank on the node", "count"),
    "last_rank": Q("Last rank on the node", "count"),
    "same_node": Q("Same node", "flag"),
    "link": Q("Link", "name"),
    "bandwidth": Q("Bandwidth", "rate"),
    "inside_bandwidth": Q("Bandwidth inside a node", "rate", "{} inside a node"),
    "between_bandwidth": Q("Bandwidth between nodes", "rate", "{} between nodes"),
    "penalty": Q("Penalty for leaving the node", "factor"),
    # Traffic
    "scheme": Q("Scheme", "name", choices=tuple(SCHEMES)),
    "multiple": Q("Multiple of P", "copies"),
    "micro_batches": Q("Micro-batches per step", "count", "{} micro-batches", example="32 micro-batches"),
    "sync_every_micro_batch": Q("Sync after every micro-batch", "flag", "sync after every micro-batch"),
    "keep_gathered": Q("Keep weights gathered after the forward pass", "flag", "weights kept gathered"),
    "weight_passes": Q("Times the weights are sent", "count"),
    "gradient_passes": Q("Times the gradients are sent", "count"),
    "method": Q("Method", "name", "{} figure", ("plain", "ring", "hierarchical", "parallel rings")),
    "efficiency": Q("Share of the rated speed achieved", "share", "{} of the rated speed"),
    "steps": Q("Steps", "count", "{} steps"),
    "traffic_bytes": Q("Traffic per GPU", "bytes"),
    "seconds": Q("Time", "time"),
    "between_seconds": Q("Time between nodes", "time"),
    "target_seconds": Q("Time allowed", "time", "within {}", example="in 0.5 s"),
    "needed_bandwidth": Q("Bandwidth needed", "rate"),
    "compute_seconds": Q("Compute time per step", "time", "{} of compute"),
    "communication_share": Q("Share of a step spent communicating", "share"),
    "run_bytes": Q("Traffic over all steps", "bytes"),
    "run_seconds": Q("Time over all steps", "time"),
    "cluster_traffic_bytes": Q("Traffic of all GPUs", "bytes"),
    "ring_multiple": Q("Exact ring multiple", "copies"),
    "ring_bytes": Q("Exact ring traffic", "bytes"),
    "ring_seconds": Q("Exact ring time", "time"),
    "parallel_rings_seconds": Q("Time with parallel rings", "time"),
    "inside_bytes": Q("Traffic inside the node", "bytes"),
    "across_bytes": Q("Traffic between nodes", "bytes"),
    "inside_seconds": Q("Time inside the node", "time"),
    "across_seconds": Q("Time between nodes", "time"),
    "hierarchical_seconds": Q("Hierarchical time", "time"),
    "overlapped_seconds": Q("Hierarchical time, overlapped", "time"),
    "replica_bytes": Q("HSDP traffic between nodes", "bytes"),
    "replica_seconds": Q("HSDP time between nodes", "time"),
    # Tensor and pipeline parallelism
    "batch": Q("Sequences in a batch", "count", "batch size {}"),
    "tokens": Q("Tokens per sequence", "count", "{} tokens", example="4096 tokens"),
    "tensor_degree": Q("Tensor-parallel degree", "count", "tensor degree {}", example="tensor degree 8"),
    "stages": Q("Pipeline stages", "count", "{} stages", example="8 stages"),
    "recompute": Q("Full activation recomputation", "flag", "full recomputation"),
    "activation_bytes": Q("Activations of one micro-batch", "bytes"),
    "layer_bytes": Q("Tensor-parallel traffic per layer", "bytes"),
    "tensor_bytes": Q("Tensor-parallel traffic", "bytes"),
    "tensor_seconds": Q("Tensor-parallel time", "time"),
    "bubble": Q("Pipeline bubble", "share"),
    "idle_share": Q("Idle share of the step", "share"),
    "data_degree": Q("Data-parallel degree", "count", "data-parallel degree {}"),
    # Memory
    "holding": Q("What is held", "name", choices=("training state", "weights", "gradients", "optimizer state")),
    "bytes_per_parameter": Q("Bytes held per parameter", "number", "{} bytes per parameter"),
    "weights_each": Q("Weight bytes per parameter", "number"),
    "gradients_each": Q("Gradient bytes per parameter", "number"),
    "optimizer_each": Q("Optimizer bytes per parameter", "number"),
    "sharded_each": Q("Sharded bytes per parameter", "number"),
    "shards": Q("Shards", "count"),
    "total_bytes": Q("Memory in all", "bytes"),
    "per_gpu_bytes": Q("Memory per GPU", "bytes"),
    "weights_bytes": Q("Weights per GPU", "bytes"),
    "gradients_bytes": Q("Gradients per GPU", "bytes"),
    "optimizer_bytes": Q("Optimizer state per GPU", "bytes"),
    "unsharded_bytes": Q("State that every GPU holds whole", "bytes"),
    "card_bytes": Q("Memory of one card", "bytes", "{} cards"),
    "spare_bytes": Q("Memory left per card", "bytes"),
    "fits": Q("Fits", "flag"),
    "cards_needed": Q("Cards needed", "count", "{} cards"),
    "nodes_needed": Q("Nodes needed", "count", "{} nodes"),
    "largest_parameters": Q("Largest model", "large", "{} parameters"),
    "kv_precision": Q("KV cache precision", "name", "{} cache", tuple(PRECISIONS)),
    "kv_token_bytes": Q("KV cache per token", "bytes", "{} per token"),
    "kv_sequence_bytes": Q("KV cache per sequence", "bytes", "{} of KV cache per sequence", may_be_zero=True),
    "kv_bytes": Q("KV cache", "bytes"),
    "serving_bytes": Q("Weights and KV cache", "bytes"),
    "free_bytes": Q("Memory free for the cache", "bytes", "{} free"),
    "most_tokens": Q("Tokens that fit", "count", "{} tokens"),
    "most_sequences": Q("Sequences that fit", "count", "{} sequences"),
    # Time and reliability
    "hbm_bandwidth": Q("Memory bandwidth per GPU", "rate", "{} of memory bandwidth"),
    "tokens_per_second": Q("Decode ceiling", "number", "{} tokens per second"),
    "token_seconds": Q("Time per decode step", "time"),
    "training_tokens": Q("Training tokens", "large", "{} tokens", example="2T tokens"),
    "peak_flops": Q("Peak speed per GPU", "flops", "{} peak"),
    "mfu": Q("MFU", "share", "{} MFU"),
    "achieved_flops": Q("Achieved speed per GPU", "flops", "{} achieved"),
    "training_flops": Q("Training compute", "work"),
    "training_seconds": Q("Training time", "time"),
    "gpu_hours": Q("GPU-hours", "count", "{} GPU-hours"),
    "gpus_needed": Q("GPUs needed", "count", "{} GPUs"),
    "slow_chance": Q("Chance that one rank is slow", "share", "each slow {} of the time", may_be_zero=True),
    "straggler_chance": Q("Chance that some rank is slow", "share"),
    "clean_chance": Q("Chance that no rank is slow", "share"),
    "gpu_mtbf": Q("MTBF of one GPU", "time", "GPU MTBF {}", example="each GPU fails every 50,000 hours"),
    "node_mtbf": Q("MTBF of one node", "time", "node MTBF {}"),
    "mtbf": Q("MTBF of the cluster", "time", "cluster MTBF {}"),
    "duration": Q("Length of the run", "time", "over {}", example="a 24-hour run"),
    "failures": Q("Failures", "number", "{} failures"),
    "failure_chance": Q("Chance of a failure", "share"),
    "survival_chance": Q("Chance of no failure", "share"),
    "saving": Q("What is saved", "name", choices=("weights and optimizer state", "weights", "optimizer state")),
    "checkpoint_each": Q("Checkpoint bytes per parameter", "number", "{} bytes per parameter"),
    "checkpoint_bytes": Q("Checkpoint size", "bytes"),
    "write_bandwidth": Q("Write bandwidth in all", "rate", example="10 GB/s, or the time that a save takes"),
    "write_seconds": Q("Time to write a checkpoint", "time", "{} to save"),
    "interval": Q("Checkpoint interval", "time", "every {}", example="every 2 hours"),
    "overhead": Q("Time spent saving", "share"),
    "best_interval": Q("Best interval (Young)", "time"),
    "daly_interval": Q("Best interval (Daly)", "time"),
    "lost_share": Q("Time lost to saving and redoing", "share"),
    # Conversions, and what to lead with
    "value": Q("Value", "number", may_be_zero=True, example="80 GB"),
    "from_unit": Q("From", "name", choices=(*BYTES, *RATES), example="GB"),
    "unit": Q("Unit of the answer", "name", "in {}", (*BYTES, *RATES, *TIMES), example="GiB"),
    "converted": Q("Converted", "number"),
    "find": Q("Result to lead with", "name"),
}
