"""Conversion between opsets, up and down."""

import numpy as np
import pytest
from onnx import helper, numpy_helper

from conversion import Converter, assert_close, assert_same_results, feeds_for, model_of, run


@pytest.fixture
def convert(netsmith, tmp_path):
    return Converter(netsmith, tmp_path)


def on_image(nodes, constants="", rank=4):
    return (
        f"(float[2,4,5,6] x) => (float[{','.join('?' * rank)}] y) <{constants or 'float unused = {0}'}> {{ {nodes} }}"
    )


# The source's opset, the graph, and opsets to convert it to.
CASES = [
    (11, on_image("a = Softmax(x) b = LogSoftmax<axis=2>(a) y = Hardmax<axis=-3>(b)"), (7, 13, 25)),
    (13, on_image("a = Softmax<axis=1>(x) b = LogSoftmax(a) y = Softmax<axis=-2>(b)"), (7, 12)),
    (
        7,
        on_image('a = Upsample<scales=[1.0,1.0,2.0,1.5]>(x) y = Upsample<mode="linear", scales=[1.0,1.0,2.0,2.0]>(a)'),
        (9, 10, 11, 19),
    ),
    (10, on_image("y = Resize(x, s)", "float[4] s = {1,1,0.6,0.7}"), (11, 18)),
    (13, on_image('y = Resize(x, "", "", s)', "int64[4] s = {2,4,10,18}"), (7, 10, 11)),
    (
        18,
        on_image(
            'a = Resize<axes=[3,2], mode="linear">(x, "", "", s) y = Resize<axes=[3]>(a, "", f)',
            "int64[2] s = {7,9}, float[1] f = {2}",
        ),
        (11, 17),
    ),
    (
        9,
        on_image(
            "a = Clip<min=-0.5>(x) b = Pad<pads=[0,0,1,0,0,0,0,2], value=3.0>(a) "
            "c = Slice<starts=[1], ends=[-1], axes=[2]>(b) "
            "d, i = TopK<k=2>(c) y = Dropout<ratio=0.2>(d)"
        ),
        (10, 11, 13, 21),
    ),
    (
        18,
        on_image(
            'a = Clip(x, "", top) b = Pad(a, p, top, last) c = Slice(b, one, last, last) y = Gather<axis=-1>(c, last)',
            "float top = {1}, int64[2] p = {1,2}, int64[1] last = {-1}, int64[1] one = {1}",
        ),
        (7, 11, 17),
    ),
    (
        11,
        on_image(
            "a = ReduceSum<axes=[-1]>(x) b = Squeeze<axes=[3]>(a) c = Unsqueeze<axes=[-2]>(b) d, e = Split<axis=1>(c) "
            "f, g = Split<axis=3, split=[2,3]>(d) y = ReduceL2<axes=[1]>(g)"
        ),
        (7, 13, 18),
    ),
    (
        18,
        on_image(
            "a, b = Split<axis=2, num_outputs=2>(x) c = ReduceMean(b, one) y = ReduceMax<noop_with_empty_axes=1>(c)",
            "int64[1] one = {1}",
        ),
        (9, 13, 17),
    ),
    (
        20,
        on_image(
            "a = LayerNormalization<axis=2>(x, W1_5x6, W2_5x6) b = Gelu(a) "
            'c = Gelu<approximate="tanh">(b) d = HardSwish(c) y = Mish(d)'
        ),
        (9, 13, 17),
    ),
    (21, on_image("y = GroupNormalization<num_groups=2>(x, W1_4, W2_4)"), (13, 18)),
    (24, on_image("a = RMSNormalization(x, W_6) y = Swish(a)"), (13, 18)),
    (
        16,
        on_image(
            "s = Shape<start=2>(x) e = Expand(W_1, s) c = GreaterOrEqual(x, e) k = CastLike(c, x) y = Pow(k, two)",
            "int64 two = {2}",
        ),
        (11, 14),
    ),
    (14, on_image("r = Reshape<allowzero=1>(x, s) y = Gemm(r, W_6x2)", "int64[2] s = {-1,6}", 2), (7, 13)),
    (9, on_image("y = Scatter<axis=3>(x, i, W_1x1x1x2)", "int64[1,1,1,2] i = {4,1}"), (11, 18)),
    (
        10,
        on_image(
            "y = RoiAlign<output_height=2, output_width=2>(x, box, i)", "float[1,4] box = {0.5,1,4,3}, int64[1] i = {1}"
        ),
        (16,),
    ),
    (16, on_image('y = GridSample<mode="bicubic">(x, W_2x3x3x2)'), (20,)),
    (17, "(float[1,8,4,1] x) => (float[1,8,4,2] y) { y = DFT(x) }", (20,)),
    (20, "(float[1,8,4,1] x) => (float[1,8,4,2] y) { y = DFT(x) }", (17,)),
    (21, on_image("q = QuantizeLinear<output_dtype=3>(x, s) y = DequantizeLinear(q, s)", "float s = {0.1}"), (10, 13)),
]


@pytest.mark.parametrize(("source", "text", "target"), [(s, text, t) for s, text, targets in CASES for t in targets])
def test_meaning_is_kept(convert, source, text, target):
    before = model_of(text, source)
    after = convert(before, "--opset", target, "--no-verify")
    assert [each.version for each in after.model.opset_import] == [target]
    assert_same_results(before, after.model)


def test_opset_1_broadcasts_from_an_axis(convert):
    before = model_of(
        """(float[2,3,3] x) => (float[6,3] y) {
        a = Add<broadcast=1, axis=1>(x, W_3) b = PRelu(a, P_3) y = Reshape<shape=[6,3]>(b) }""",
        1,
    )
    after = convert(before, "--opset", 17)
    assert "Not verified" in after.text
    feeds = feeds_for(before)
    slope, bias = (numpy_helper.to_array(weight)[:, None] for weight in before.graph.initializer)
    added = feeds["x"] + bias
    assert_close(run(after.model, feeds), [np.where(added < 0, added * slope, added).reshape(6, 3)])


def test_the_newest_opset_comes_down(convert):
    text = "(float[3] x) => (float[3] y) <float a = {0}, float b = {3}, float c = {1}> {"
    text += " r = Range(a, b, c) y = Add(x, r) }"
    assert_same_results(model_of(text, 17), convert(model_of(text, 27), "--opset", 17).model)


def test_functions_subgraphs_metadata_and_custom_operators_survive(convert):
    before = model_of(
        """(float[2,3] x, bool c) => (float[?,?] y, float[2,3] z) { z = local.Mystery(x)
        y = If<then_branch = a () => (float[?,?] t) { t = local.Mean<over=[0]>(x) },
               else_branch = b () => (float[?,?] e) { e = ReduceMax<axes=[1]>(x) }>(c) }""",
        functions='<domain: "local", opset_import: ["": 17]> Mean <over> (a) => (b) '
        "{ m = ReduceMin<axes=[1]>(a) b = ReduceMean<axes: ints = @over>(m) }",
    )
    before.graph.node[1].doc_string = "kept"
    helper.set_metadata_props(before.graph.node[1], {"scope": "head"})
    after = convert(before, "--opset", 18).model
    assert after.graph.node[0] == before.graph.node[0]
    assert (after.graph.node[1].doc_string, after.graph.node[1].metadata_props[0].value) == ("kept", "head")
    for model in (before, after):
        del model.graph.node[0], model.graph.output[1]
    for condition in (True, False):
        feeds = feeds_for(before) | {"c": np.array(condition)}
        assert_close(run(after, feeds), run(before, feeds))


@pytest.mark.parametrize(
    ("source", "text", "target", "reason"),
    [
        (14, on_image("y = Trilu(x)"), 13, "no such operator"),
        (
            18,
            on_image('y = Resize<antialias=1, mode="linear">(x, "", s)', "float[4] s = {1,1,0.5,0.5}"),
            17,
            "antialias",
        ),
        (13, on_image('y = Resize<mode="linear">(x, "", s)', "float[4] s = {1,1,2,2}"), 10, "half_pixel"),
        (13, "(float[1,3] x, int64[1] a) => (float[3] y) { y = Squeeze(x, a) }", 11, "must be a constant"),
        (14, "(int32[3] x) => (int32[3] y) { y = Relu(x) }", 13, "int32"),
        (13, "(int8[2,2] x) => (float[2,2] y) { y = DequantizeLinear(x, P_2) }", 12, "each channel"),
        (19, on_image('y = Pad<mode="wrap">(x, p)', "int64[8] p = {0,0,1,1,0,0,1,1}"), 18, "wrap"),
    ],
)
def test_what_cannot_be_expressed_is_refused_by_name(convert, source, text, target, reason):
    before = model_of(text, source)
    before.graph.node[0].name = "culprit"
    message = convert.refusal(before, "--opset", target)
    assert "'culprit'" in message
    assert reason in message


@pytest.mark.parametrize("target", [6, 99])
def test_an_opset_out_of_range_is_refused(convert, target):
    assert "Choose one from 7 to" in convert.refusal(model_of(on_image("y = Relu(x)")), "--opset", target)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("squeezenet_fp16", 21),
        ("ultraface_rfb_320", 18),
        ("yolox_nano", 10),
        ("silero_vad", 21),
        ("mnist_pytorch", 9),
        ("retinaface_qdq", 19),
        ("shufflenet_v2_int8", 17),
        ("selfie_segmentation", 19),
    ],
)
def test_real_models(convert, data, name, target):
    after = convert(data / "models" / f"{name}.onnx", "--opset", target)
    assert after.verified, after.text
    assert target in [each.version for each in after.model.opset_import]
