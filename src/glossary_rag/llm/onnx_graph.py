"""Writing a Llama-style model as an int8 ONNX graph. Runs as a program: SOURCE_FOLDER TARGET_FOLDER."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from tqdm import tqdm
from transformers import AutoModelForCausalLM
from transformers.utils import logging as transformers_logging

from glossary_rag.llm.chat import MAX_CONTEXT

PAGE = 4096
CONTRIB = "com.microsoft"


class Graph:
    """Collects nodes. Large tensors go straight to the weights file, from which the runtime maps them."""

    def __init__(self, weights: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []
        self._weights = weights

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        output = f"{operator}_{len(self.nodes)}"
        self.add_named(operator, [output], *inputs, **attributes)
        return output

    def add_named(
        self, operator: str, outputs: list[str], *inputs: str | NDArray[Any], **attributes: Any
    ) -> None:
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.tensors)}"
        if array.nbytes < PAGE:
            self.tensors.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        offset = self._weights.seek(-self._weights.tell() % PAGE, 1)
        self._weights.write(array.tobytes())
        for key, value in (("location", "weights.bin"), ("offset", offset), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return name


def floats(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().numpy()


def linear(graph: Graph, x: str, *modules: Any) -> str:
    weight = np.concatenate([floats(module.weight) for module in modules])
    n, k = weight.shape
    blocks = weight.reshape(n, k // 32, 32)
    scale = np.maximum(np.abs(blocks).max(-1, keepdims=True), 1e-12) / 127
    packed = (np.rint(blocks / scale) + 128).astype(np.uint8)
    y = graph.add(
        "MatMulNBits",
        x,
        packed,
        scale.reshape(-1),
        domain=CONTRIB,
        K=k,
        N=n,
        bits=8,
        block_size=32,
        accuracy_level=4,
    )
    if modules[0].bias is not None:
        y = graph.add("Add", y, np.concatenate([floats(module.bias) for module in modules]))
    return y


def norm(graph: Graph, x: str, module: Any) -> str:
    return graph.add(
        "SimplifiedLayerNormalization", x, floats(module.weight), epsilon=module.variance_epsilon, axis=-1
    )


def build(graph: Graph, model: Any) -> None:
    config = model.config
    positions = torch.arange(min(config.max_position_embeddings, MAX_CONTEXT))[None]
    cos, sin = (
        graph.constant(floats(t[0].chunk(2, -1)[0]))
        for t in model.model.rotary_emb(torch.zeros(1), positions)
    )
    table = floats(model.model.embed_tokens.weight).astype(np.float16)
    x = graph.add("Cast", graph.add("Gather", table, "tokens"), to=TensorProto.FLOAT)
    for i, layer in enumerate(tqdm(model.model.layers, unit="layer", leave=False)):
        a, mlp = layer.self_attn, layer.mlp
        qkv = linear(graph, norm(graph, x, layer.input_layernorm), a.q_proj, a.k_proj, a.v_proj)
        graph.add_named(
            "GroupQueryAttention",
            [f"attended_{i}", f"new_keys_{i}", f"new_values_{i}"],
            qkv,
            "",
            "",
            f"keys_{i}",
            f"values_{i}",
            "last",
            "length",
            cos,
            sin,
            domain=CONTRIB,
            num_heads=config.num_attention_heads,
            kv_num_heads=config.num_key_value_heads,
            scale=a.scaling,
            do_rotary=1,
        )
        x = graph.add("Add", x, linear(graph, f"attended_{i}", a.o_proj))
        h = norm(graph, x, layer.post_attention_layernorm)
        gate = graph.add("QuickGelu", linear(graph, h, mlp.gate_proj), domain=CONTRIB, alpha=1.0)
        x = graph.add(
            "Add", x, linear(graph, graph.add("Mul", gate, linear(graph, h, mlp.up_proj)), mlp.down_proj)
        )
    x = graph.add("Gather", x, "rows", axis=1)
    graph.add_named("Identity", ["logits"], linear(graph, norm(graph, x, model.model.norm), model.lm_head))


def convert(source: Path, target: Path) -> None:
    transformers_logging.disable_progress_bar()
    model = AutoModelForCausalLM.from_pretrained(source)
    with (target / "weights.bin").open("wb") as weights:
        graph = Graph(weights)
        build(graph, model)
    value = helper.make_tensor_value_info
    shape = [1, model.config.num_key_value_heads, "capacity", model.model.layers[0].self_attn.head_dim]
    caches = [f"{kind}_{i}" for i in range(len(model.model.layers)) for kind in ("keys", "values")]
    inputs = [
        value("tokens", TensorProto.INT64, [1, "tokens"]),
        value("rows", TensorProto.INT64, ["rows"]),  # the tokens whose logits are wanted
        value("last", TensorProto.INT32, [1]),  # the position of the last token
        value("length", TensorProto.INT32, []),  # one more than that
        *(value(name, TensorProto.FLOAT, shape) for name in caches),
    ]
    outputs = [
        value("logits", TensorProto.FLOAT, [1, "rows", model.config.vocab_size]),
        *(value(f"new_{name}", TensorProto.FLOAT, shape) for name in caches),
    ]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)]
    body = helper.make_graph(graph.nodes, "decoder", inputs, outputs, graph.tensors)
    proto = helper.make_model(body, opset_imports=opsets, ir_version=10)
    (target / "model.onnx").write_bytes(proto.SerializeToString())


if __name__ == "__main__":
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:  # the parent process turns this line into its own error
        print(str(error) or type(error).__name__)
        sys.exit(1)
