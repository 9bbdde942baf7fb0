"""What the tests of conversions share. ONNX's checker and ONNX Runtime judge each result."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper, numpy_helper

Feeds = dict[str, Any]


def model_of(text: str, opset: int = 17, functions: str = "") -> onnx.ModelProto:
    """Reads `(float[2] x) => (float[2] y) { ... }`. `W_2x3` is a random weight, and `P_3` a positive one."""
    imports = f'["": {opset}, "local": 1]' if "local." in text else f'["": {opset}]'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}> g {text} {functions}")
    random = np.random.default_rng(0)
    for name in sorted(set(re.findall(r"\b[WP]\w?_[\dx]+\b", text))):
        values = random.normal(size=[int(size) for size in name.split("_")[1].split("x")]).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(values if name[0] == "W" else abs(values) + 0.5, name))
    return model


def operators(graph: onnx.GraphProto) -> list[str]:
    """In order, each followed by those of its subgraphs."""
    found = []
    for node in graph.node:
        found.append(node.op_type)
        found += [name for attribute in node.attribute if attribute.HasField("g") for name in operators(attribute.g)]
    return found


def feeds_for(model: onnx.ModelProto, seed: int = 1, size: int = 3) -> Feeds:
    random = np.random.default_rng(seed)
    weights = {weight.name for weight in model.graph.initializer}
    feeds = {}
    for port in model.graph.input:
        if port.name not in weights:
            shape = [dim.dim_value if dim.HasField("dim_value") else size for dim in port.type.tensor_type.shape.dim]
            kind = helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
            values = 2 * random.normal(size=shape) if kind.kind == "f" else random.integers(0, 2, size=shape)
            feeds[port.name] = np.asarray(values).astype(kind)
    return feeds


def run(model: onnx.ModelProto, feeds: Feeds) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds))


def assert_close(actual: list[Any], expected: list[Any], tolerance: float = 1e-4) -> None:
    for got, wanted in zip(actual, expected, strict=True):
        if isinstance(wanted, list):
            assert_close(got, wanted, tolerance)
        elif isinstance(wanted, np.ndarray) and wanted.dtype.kind == "f":
            assert got.shape == wanted.shape
            largest = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
            np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * largest + 1e-6)
        else:
            np.testing.assert_equal(got, wanted)


def assert_same_results(before: onnx.ModelProto, after: onnx.ModelProto) -> None:
    assert [port.name for port in after.graph.output] == [port.name for port in before.graph.output]
    for seed in (1, 2, 3):
        feeds = feeds_for(before, seed, size=seed + 1)
        assert_close(run(after, feeds), run(before, feeds))


@dataclass
class Converted:
    model: onnx.ModelProto
    path: Path
    notes: list[dict[str, Any]]

    @property
    def operators(self) -> list[str]:
        return operators(self.model.graph)

    @property
    def text(self) -> str:
        return "\n".join(note["message"] for note in self.notes)

    @property
    def verified(self) -> bool:
        kinds = Counter(note["kind"] for note in self.notes)
        return kinds["verified"] > 0 and set(kinds) <= {"info", "verified"}


class Converter:
    def __init__(self, netsmith: Any, folder: Path) -> None:
        self.netsmith = netsmith
        self.folder = folder

    def command(self, model: onnx.ModelProto | Path, options: tuple[object, ...], status: int) -> Any:
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, self.folder / "in.onnx")
            model = self.folder / "in.onnx"
        return self.netsmith("convert", model, "-o", self.folder / "out.onnx", "--json", *options, status=status)

    def __call__(self, model: onnx.ModelProto | Path, *options: object) -> Converted:
        steps = self.command(model, options, 0).json()["steps"]
        path = self.folder / "out.onnx"
        onnx.checker.check_model(path, full_check=True)
        return Converted(onnx.load(path), path, [note for step in steps for note in step["notes"]])

    def refusal(self, model: onnx.ModelProto | Path, *options: object, status: int = 1) -> str:
        message = str(self.command(model, options, status).stderr)
        assert not (self.folder / "out.onnx").exists()
        return message
