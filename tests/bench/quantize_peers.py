"""Quantizes with a peer, and prints the seconds that its own call took: quantize_peers.py PEER MODEL SAMPLES OUTPUT."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from harness import elapsed

PEERS = {"ort": "ORT, defaults", "ort-tuned": "ORT, per channel, 7-bit", "nncf": "NNCF"}
Feeds = dict[str, NDArray[np.float32]]


def to_float32(model: onnx.ModelProto) -> None:
    for port in (*model.graph.input, *model.graph.output, *model.graph.value_info):
        if port.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16:
            port.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            values = onnx.numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))


def prepared(path: Path) -> onnx.ModelProto:
    """What the peers ask their users to do first: float32, opset 13 or later, and folded."""
    import onnxslim

    model = onnx.load(path)
    to_float32(model)
    if model.opset_import[0].version < 13:
        model = onnx.version_converter.convert_version(model, 13)
    model.ir_version = max(model.ir_version, 7)
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [port for port in model.graph.input if port.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    slim: onnx.ModelProto = onnxslim.slim(model)
    for index, node in enumerate(slim.graph.node):
        node.name = f"{node.op_type}_{index}"
    return slim


def with_onnxruntime(peer: str, model: Path, feeds: Iterator[Feeds], output: Path) -> float:
    from onnxruntime import quantization

    class Reader:
        def get_next(self) -> Feeds | None:
            return next(feeds, None)

    tuned = {"per_channel": True, "reduce_range": True, "activation_type": quantization.QuantType.QUInt8}
    options = {
        "ort": {},
        "ort-tuned": tuned,
        "ort-minmax": tuned,
        "ort-percentile": {**tuned, "calibrate_method": quantization.CalibrationMethod.Percentile},
    }[peer]
    return elapsed(lambda: quantization.quantize_static(model, output, Reader(), **options))


def with_nncf(model: onnx.ModelProto, feeds: Iterator[Feeds], output: Path) -> float:
    os.environ["NNCF_CI"] = "1"  # turns its telemetry off
    import nncf

    attends = sum(node.op_type == "Softmax" for node in model.graph.node) > 2
    kind = nncf.ModelType.TRANSFORMER if attends else None
    return elapsed(lambda: onnx.save(nncf.quantize(model, nncf.Dataset(list(feeds)), model_type=kind), output))


def main() -> None:
    peer = sys.argv[1]
    source, samples, output = map(Path, sys.argv[2:])
    if peer in PEERS:
        onnx.save(prepared(source), output.with_name("prepared.onnx"))
        source = output.with_name("prepared.onnx")
    name = onnx.load(source).graph.input[0].name
    feeds = ({name: x.astype(np.float32)} for x in np.load(samples, mmap_mode="r"))
    print(
        with_nncf(onnx.load(source), feeds, output) if peer == "nncf" else with_onnxruntime(peer, source, feeds, output)
    )


if __name__ == "__main__":
    main()
