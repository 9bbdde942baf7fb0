"""`netsmith profile`, and the real quantized models on `cpu` against exact arithmetic in NumPy."""

import numpy as np
import onnx
import onnx.parser
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun


def convolve(x, w, group, pads, strides):
    """In float64, which holds every sum of bytes exactly."""
    padded = np.pad(x[0].astype(np.float64), ((0, 0), pads[0::2], pads[1::2]))
    windows = sliding_window_view(padded, w.shape[2:], (1, 2))[:, :: strides[0], :: strides[1]]
    if group == 1:
        return np.tensordot(w.astype(np.float64), windows, ([1, 2, 3], [0, 3, 4]))[None]
    return np.einsum("chwij,cij->chw", windows, w[:, 0].astype(np.float64))[None]


def to_bytes(steps, zero):
    limits = np.iinfo(zero.dtype)
    return np.clip(np.rint(steps) + zero, limits.min, limits.max).astype(zero.dtype)


def less(values, zero):
    return values.astype(np.int64) - zero


class QLinearConv(OpRun):
    def _run(self, x, xs, xz, w, ws, wz, ys, yz, bias, group=1, pads=None, strides=None, **_):
        sums = convolve(less(x, xz), less(w, wz.reshape(-1, 1, 1, 1)), group, pads, strides) + bias[:, None, None]
        return (to_bytes(sums.astype(np.float32) * (xs * ws / ys).reshape(-1, 1, 1), yz),)


class QLinearMatMul(OpRun):
    def _run(self, a, scale_a, zero_a, b, scale_b, zero_b, ys, yz):
        return (to_bytes((less(a, zero_a) @ less(b, zero_b)).astype(np.float32) * (scale_a * scale_b / ys), yz),)


class QLinearAdd(OpRun):
    op_domain = "com.microsoft"

    def _run(self, a, scale_a, zero_a, b, scale_b, zero_b, ys, yz):
        return (to_bytes((np.float32(less(a, zero_a)) * scale_a + np.float32(less(b, zero_b)) * scale_b) / ys, yz),)


class QuantizeLinear(OpRun):
    def _run(self, x, scale, zero, **_):
        return (to_bytes(x / scale, zero),)


class DequantizeLinear(OpRun):
    def _run(self, x, scale, zero, **_):
        return (np.float32(less(x, zero)) * scale,)


class Conv(OpRun):
    """Exact for dequantized operands whose scales are powers of two."""

    def _run(self, x, w, bias=None, group=1, pads=None, strides=None, **_):
        return (np.float32(convolve(x, w, group, pads, strides) + (0 if bias is None else bias[:, None, None])),)


class MaxPool(OpRun):
    def _run(self, x, kernel_shape=None, pads=None, strides=None, **_):
        padded = np.pad(x, ((0, 0), (0, 0), pads[0::2], pads[1::2]), mode="edge")
        return (sliding_window_view(padded, kernel_shape, (2, 3))[:, :, :: strides[0], :: strides[1]].max((4, 5)),)


class Resize(OpRun):
    """The models only double their feature maps, to the nearest."""

    def _run(self, x, *_, **__):
        return (x.repeat(2, 2).repeat(2, 3),)


@pytest.mark.parametrize(("name", "side", "spread"), [("shufflenet_v2_int8", 224, 1), ("retinaface_qdq", 640, 50)])
def test_quantized_models_are_exact(netsmith, data, tmp_path, name, side, spread):
    path = data / "models" / f"{name}.onnx"
    operators = [QLinearConv, QLinearMatMul, QLinearAdd, QuantizeLinear, DequantizeLinear, Conv, MaxPool, Resize]
    reference = ReferenceEvaluator(str(path), new_ops=operators)
    x = spread * np.random.default_rng(0).standard_normal((1, 3, side, side), np.float32)
    np.save(tmp_path / "x.npy", x)
    netsmith("run", path, "--input", f"{reference.input_names[0]}={tmp_path / 'x.npy'}", "--save", tmp_path)
    for index, expected in enumerate(reference.run(None, {reference.input_names[0]: x})):
        assert len(np.unique(expected)) > 2
        np.testing.assert_allclose(np.load(tmp_path / f"output_{index}.npy"), expected, rtol=0, atol=1e-6)


@pytest.fixture
def model(tmp_path):
    text = """<ir_version: 8, opset_import: ["": 17]>
        g (float[n,3] x, int64[2] shape) => (float[?,?] y) <float[3,2] w = {1, 2, 3, 4, 5, 6}> {
            [product] m = MatMul(x, w)  [rectify] r = Relu(m)  [soften] s = Softsign(r)  [fold] y = Reshape(s, shape)
        }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    np.save(tmp_path / "shape.npy", np.array([4, 2]))
    return [tmp_path / "model.onnx", "--input", f"shape={tmp_path / 'shape.npy'}"]


def test_profile_says_which_engine_ran_each_node(netsmith, model):
    profile = netsmith("profile", *model, "--shape", "x=4x3", "--runs", 3, "--json").json()
    assert (profile["target"], profile["timing"], profile["runs"]) == ("cpu", "measured", 3)
    assert profile["inputs"]["x"]["shape"] == [4, 3]
    assert profile["median_ms"] > 0 and profile["load_ms"] > 0
    layers = [(layer["nodes"], layer["device"]) for layer in profile["layers"] if layer["kernel"] != "Output"]
    assert layers == [(["product", "rectify"], "cpu"), (["soften"], "onnxruntime"), (["fold"], "cpu")]


def test_profile_prints_a_table_for_any_target(netsmith, model):
    text = netsmith("profile", *model, "--shape", "x=4x3", "--target", "onnxruntime").stdout
    assert "ms on onnxruntime (measured" in text and "soften" in text


def test_profile_explains_bad_inputs(netsmith, model):
    assert "Reshape 'fold'" in netsmith("profile", *model, status=1).stderr
    assert "'x'" in netsmith("profile", *model, "--shape", "z=4x3", status=1).stderr
    assert "--shape" in netsmith("profile", *model, "--shape", "x=nx3", status=2).stderr
    netsmith("profile", *model, "--runs", 0, status=2)


def test_a_convolutional_network_runs_wholly_on_native_kernels(netsmith, data):
    layers = netsmith("profile", data / "models" / "yolox_nano.onnx", "--runs", 1, "--json").json()["layers"]
    assert {layer["device"] for layer in layers} == {"cpu"}
    assert len({node for layer in layers for node in layer["nodes"]}) == 369
