"""Precision, batch size and layout."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

from conversion import Converter, assert_close, feeds_for, model_of, run

NORMALIZATION = """(float[2,8] x) => (float[2,8] y) <float big = {300}, float two = {2}, float eps = {1e-5}> {
    a = Mul(x, big) m = ReduceMean<axes=[-1]>(a) d = Sub(a, m) s = Pow(d, two) v = ReduceMean<axes=[-1]>(s)
    e = Add(v, eps) r = Sqrt(e) n = Div(d, r) y = MatMul(n, W_8x8) }"""


@pytest.fixture
def convert(netsmith, tmp_path):
    return Converter(netsmith, tmp_path)


def halves(model):
    """The operators that give fp16, Cast apart."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.value_info, *graph.output)}
    return [
        node.op_type for node in graph.node if types[node.output[0]] == TensorProto.FLOAT16 and node.op_type != "Cast"
    ]


def sizes(port):
    return [dim.dim_param or dim.dim_value for dim in port.type.tensor_type.shape.dim]


def test_an_expanded_normalization_stays_float32(convert):
    before = model_of(NORMALIZATION)
    after = convert(before, "--precision", "fp16")
    assert after.verified
    assert halves(after.model) == ["Mul", "MatMul"]
    # ONNX's reference computes each node in its own type, and so shows an overflow.
    assert_close(ReferenceEvaluator(after.model).run(None, feeds_for(before)), run(before, feeds_for(before)), 1e-2)


def test_measured_overflow_stays_float32(convert):
    before = model_of("""(float[2,8] x) => (float[2,8] y) <float big = {500}> {
        a = Mul(x, big) b = Mul(a, big) c = Div(b, big) y = Relu(c) }""")
    assert halves(convert(before, "--precision", "fp16").model) == ["Mul", "Relu"]


def test_the_check_rounds_every_intermediate(convert):
    before = model_of("(float[64] x) => (float[64] y) <float big = {4000}> { a = Add(x, big) y = Sub(a, big) }")
    assert "'y' is off by" in convert.refusal(before, "--precision", "fp16")
    assert convert(before, "--precision", "fp16", "--keep-float", "Add,Sub", "--no-verify").operators == ["Add", "Sub"]


def test_scales_sizes_masks_and_branches_stay_valid(convert):
    before = model_of("""(float[1,2,H,4] x, bool c) => (float[?,?,?,?] y, int64[?,?,?,?] best)
        <float[4] scales = {1,1,2,2}, float low = {-1e30}, float zero = {0}> {
        v = Conv(x, W_2x2x1x1) u = Resize(v, "", scales) s = Shape(u) f = Cast<to=1>(s) g = Floor(f) i = Cast<to=7>(g)
        r = Reshape(u, i) hide = Less(W_8, zero) m = Where(hide, low, r) p = Softmax(m) best = ArgMax<axis=3>(p)
        y = If<then_branch = a () => (float[?,?,?,?] t) { t = Add(p, W_8) },
               else_branch = b () => (float[?,?,?,?] e) { e = Relu(u) }>(c) }""")
    after = convert(before, "--precision", "fp16")
    assert after.verified
    assert halves(after.model) == ["Conv", "Resize", "Reshape"]
    assert_close(run(after.model, feeds_for(before))[:1], run(before, feeds_for(before))[:1], 1e-2)


def test_fp16_interface_and_the_way_back(convert, tmp_path):
    before = model_of("(float[2,8] x) => (float[2,8] y) { m = MatMul(x, W_8x8) y = Relu(m) }")
    half = convert(before, "--precision", "fp16", "--fp16-io").model
    assert [node.op_type for node in half.graph.node] == ["MatMul", "Relu"]
    assert [(port.name, port.type.tensor_type.elem_type) for port in (*half.graph.input, *half.graph.output)] == [
        ("x", TensorProto.FLOAT16),
        ("y", TensorProto.FLOAT16),
    ]
    for source in (half, convert(before, "--precision", "fp16").model):
        back = convert(source, "--precision", "fp32")
        assert back.verified
        assert back.operators == ["MatMul", "Relu"]
        assert_close(run(back.model, feeds_for(before)), run(before, feeds_for(before)), 1e-2)


@pytest.mark.parametrize(
    "name", ["mnist_cntk", "ultraface_rfb_320", "yolox_nano", "yunet_n_dynamic", "selfie_segmentation"]
)
def test_real_models_halve(convert, data, name):
    source = data / "models" / f"{name}.onnx"
    after = convert(source, "--precision", "fp16")
    assert after.verified, after.text
    assert after.path.stat().st_size < (0.62 if "The first" not in after.text else 0.9) * source.stat().st_size


def test_a_real_fp16_model_widens(convert, data):
    after = convert(data / "models" / "squeezenet_fp16.onnx", "--precision", "fp32")
    assert after.verified
    assert {weight.data_type for weight in after.model.graph.initializer} == {TensorProto.FLOAT}


def assert_batches_agree(before, after, batch, size):
    parts = [feeds_for(before, seed) for seed in range(size // batch)]
    whole = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    expected = [np.concatenate(outputs) for outputs in zip(*(run(before, part) for part in parts), strict=True)]
    assert_close(run(after, whole), expected)


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("size", ["n", "6"])
def test_batch_follows_through_reshapes_tokens_and_resizes(convert, batch, size):
    before = model_of(f"""(float[{batch},4,2,2] x) => (float[{batch},68] y)
        <int64[4] big = {{{batch},4,4,4}}, int64[3] rows = {{{batch},4,16}}, int64[2] flat = {{{17 * batch},4}},
         int64[3] back = {{17,{batch},4}}, int64[2] last = {{{batch},68}}, int64[3] each = {{{batch},1,4}}> {{
        u = Resize(x, "", "", big) r = Reshape(u, rows) t = Transpose<perm=[0,2,1]>(r) k = Expand(W_1x1x4, each)
        c = Concat<axis=1>(k, t) s = Transpose<perm=[1,0,2]>(c) f = Reshape(s, flat) m = MatMul(f, W_4x4)
        b = Reshape(m, back) o = Transpose<perm=[1,0,2]>(b) y = Reshape(o, last) }}""")
    after = convert(before, "--batch", size)
    assert after.verified
    assert str(sizes(after.model.graph.output[0])[0]) == size
    assert_batches_agree(before, after.model, batch, 6)


@pytest.mark.parametrize("nodes", ["y = Softmax<axis=0>(r)", "s = Squeeze(r, zero) y = Unsqueeze(s, zero)"])
def test_a_model_that_depends_on_its_batch_is_refused(convert, nodes):
    before = model_of(f"(float[1,4] x) => (float[1,4] y) <int64[1] zero = {{0}}> {{ r = Relu(x) {nodes} }}")
    assert "Export" in convert.refusal(before, "--batch", "n")


@pytest.mark.parametrize("size", ["0", "2.5", "a b"])
def test_a_bad_batch_size_is_refused(convert, size):
    assert "must be a number" in convert.refusal(model_of(NORMALIZATION), "--batch", size)


@pytest.mark.parametrize("name", ["mnist_cntk", "yolox_nano", "ultraface_rfb_320", "selfie_segmentation"])
def test_real_models_open_their_batch(convert, data, name):
    after = convert(data / "models" / f"{name}.onnx", "--batch", "batch")
    assert after.verified, after.text
    assert_batches_agree(onnx.load(data / "models" / f"{name}.onnx"), after.model, 1, 2)


def test_fixed_shapes_fold_away(convert, data):
    after = convert(data / "models" / "yunet_n_dynamic.onnx", "--shape", "input=1x3x64x96", "--simplify")
    assert after.verified
    assert sizes(after.model.graph.output[0]) == [1, 96, 1]
    assert "Shape" not in after.operators


def test_layout_changes_at_both_ends_and_back(convert):
    before = model_of(
        "(float[N,3,5,6] x) => (float[N,8,5,6] y) { s = Sub(x, W_3x1x1) c = Conv(s, W_8x3x1x1) y = Relu(c) }"
    )
    after = convert(before, "--input-layout", "nhwc", "--output-layout", "nhwc").model
    assert (sizes(after.graph.input[0]), sizes(after.graph.output[0])) == (["N", 5, 6, 3], ["N", 5, 6, 8])
    feeds = feeds_for(before)
    assert_close(run(after, {"x": feeds["x"].transpose(0, 2, 3, 1)}), [run(before, feeds)[0].transpose(0, 2, 3, 1)])
    assert "'x' is NHWC already" in convert(after, "--input-layout", "nhwc").text
    back = convert(after, "--input-layout", "nchw", "--output-layout", "nchw")
    assert back.operators == ["Sub", "Conv", "Relu"]
    assert_close(run(back.model, feeds), run(before, feeds))


def test_layout_needs_four_axes(convert):
    assert "No input has four axes" in convert.refusal(model_of(NORMALIZATION), "--input-layout", "nhwc")
