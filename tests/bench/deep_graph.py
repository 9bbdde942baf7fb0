"""Transformer-shaped graphs of any depth, with tiny weights.

Every layer reads the one attention mask, so some edges span the whole graph. Every layer also carries an exporter's
usual debris: two Transposes that cancel, a Reshape to a computed shape, and an Identity.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

TOKENS = 4
FEATURES = 8


class Encoder:
    """Collects nodes and weights. Each method returns the name of the tensor that it made."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.depth = 0
        self.random = np.random.default_rng(0)

    def node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        name = f"/layers.{self.depth}/{operator}_{len(self.nodes)}"
        output = f"{name}_output"
        self.nodes.append(helper.make_node(operator, inputs, [output], name=name, **attributes))
        return output

    def parameter(self, shape: tuple[int, ...], mean: float = 0.0, deviation: float = 0.1) -> str:
        name = f"layers.{self.depth}.parameter_{len(self.weights)}"
        values = self.random.normal(mean, deviation, shape).astype(np.float32)
        self.weights.append(numpy_helper.from_array(values, name))
        return name

    def dense(self, tokens: str) -> str:
        # Small residual branches let the input still show in the output, thousands of layers later.
        product = self.node("MatMul", [tokens, self.parameter((FEATURES, FEATURES), deviation=0.02)])
        return self.node("Add", [product, self.parameter((FEATURES,), deviation=0.002)])

    def attention(self, tokens: str) -> str:
        queries, keys, values = (self.dense(tokens) for _ in range(3))
        affinity = self.node("MatMul", [queries, self.node("Transpose", [keys], perm=(0, 2, 1))])
        shares = self.node("Softmax", [self.node("Add", [affinity, "mask"])], axis=-1)
        context = self.node("MatMul", [shares, values])
        for _ in range(2):
            context = self.node("Transpose", [context], perm=(1, 0, 2))
        return self.dense(self.node("Reshape", [context, self.node("Shape", [tokens])]))

    def layer(self, tokens: str) -> str:
        attended = self.node("Add", [tokens, self.attention(tokens)])
        scale = self.parameter((FEATURES,), mean=1.0, deviation=0.002)
        shift = self.parameter((FEATURES,), deviation=0.002)
        normalized = self.node("LayerNormalization", [attended, scale, shift])
        expanded = self.node("Relu", [self.dense(normalized)])
        result = self.node("Identity", [self.node("Add", [normalized, self.dense(expanded)])])
        self.depth += 1
        return result


def deep_graph(least_nodes: int) -> onnx.ModelProto:
    """The smallest whole number of layers that has at least this many nodes."""
    encoder = Encoder()
    tokens = "x"
    while len(encoder.nodes) < least_nodes:
        tokens = encoder.layer(tokens)
    x, mask, output = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, (1, TOKENS, width))
        for name, width in (("x", FEATURES), ("mask", TOKENS), (tokens, FEATURES))
    )
    graph = helper.make_graph(encoder.nodes, f"deep_{least_nodes}", [x, mask], [output], encoder.weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
