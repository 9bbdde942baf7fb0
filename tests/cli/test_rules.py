"""Each rule alone and without the proof: where it must fire, and where it must not."""

import re

import pytest

from conversion import Converter, assert_same_results, model_of, operators

X = "(float[2,3,4] x) => (float[?,?,?] y)"
IMAGE = "(float[1,4,6,6] x) => (float[?,?,?,?] y)"
ROWS = "(float[5,4] x) => (float[?,?] y)"
NORM = "BatchNormalization(c, W1_4, W2_4, W3_4, P_4)"
CENTRE = "m = ReduceMean<axes=[{}]>(x) d = Sub(x, m) s = Mul(d, d) v = ReduceMean<axes=[{}]>(s)"
DIVIDE = "e = Add(v, eps) r = Sqrt(e) y = Div(d, r)"
GELU = "a = Div(x, root) e = Erf(a) g = Add(e, one) p = Mul(x, g) y = Mul(half, p)"
TANH_GELU = "c = Pow(x, three) a = Mul(c, k) b = Add(x, a) s = Mul(b, q) t = Tanh(s) g = Add(t, one) h = Mul(x, half)"
RAMP = "<float three = {3}, float zero = {0}, float six = {6}> { a = Add(x, three) c = Clip(a, zero, %s) %s }"
SHUFFLE = "{ a = Reshape(x, split) t = Transpose<perm=%s>(a) y = Reshape(t, result) }"
BRANCHES = (
    "then_branch = a () => (float[2,3,4] t) { t = Relu(x) }, else_branch = b () => (float[2,3,4] e) { e = Neg(x) }"
)
FUNCTIONS = """
<domain: "local", opset_import: ["": 17, "local": 1]> Outer <slope> (a) => (b) {
    t = local.Inner<s: float = @slope>(a) b = Neg(t) }
<domain: "local", opset_import: ["": 17]> Inner <s> (a) => (b) { b = LeakyRelu<alpha: float = @s>(a) }"""


def ints(**lists):
    return ", ".join(
        f"int64[{len(values)}] {name} = {{{', '.join(map(str, values))}}}" for name, values in lists.items()
    )


def body(signature, nodes, **lists):
    return f"{signature} <{ints(**lists)}> {{ {nodes} }}" if lists else f"{signature} {{ {nodes} }}"


def case(rule, text, expected=None, opset=17):
    """`expected` lists the operators that are left. Without it, the rule must not fire."""
    return pytest.param(rule, text, expected, opset, id=f"{rule}-{'fires' if expected else 'declines'}")


def then_relu(nodes):
    return nodes + " y = Relu(t)"


CASES = [
    case("remove-dead-code", body(X, "a = Neg(x) b = Mul(a, W_4) y = Relu(x)"), "Relu"),
    case("remove-dead-code", body("(float[2,3,4] x, bool c) => (float[2,3,4] y)", f"y = If<{BRANCHES}>(c)")),
    case("fold-constants", body(X, "t = Transpose(W_4x3) s = Sigmoid(t) y = Add(x, s)"), "Add"),
    case(
        "fold-constants",
        body(
            "(float[N,3,4] x) => (float[?,?,?] y)",
            "s = Shape(x) g = Gather(s, i) c = Cast<to=1>(g) y = Mul(x, c)",
            i=[1],
        ),
        "Mul",
    ),
    case(
        "fold-constants",
        body(
            "(float[N,3,4] x) => (float[?,?,?] y)",
            "s = Shape(x) g = Gather(s, i) c = Cast<to=1>(g) y = Mul(x, c)",
            i=[0],
        ),
    ),
    case("fold-constants", body(X, "r = RandomUniformLike<low=1.0, high=1.0>(W_4) y = Add(x, r)")),
    case("merge-duplicate-weights", X + " <float a = {2}, float b = {2}> { t = Mul(x, a) y = Add(t, b) }", "Mul Add"),
    case("merge-duplicate-weights", X + " <float a = {2}, float[1] b = {2}> { t = Mul(x, a) y = Add(t, b) }"),
    case("merge-common-subexpressions", body(X, "a = Elu(x) b = Elu(x) y = Mul(a, b)"), "Elu Mul"),
    case("merge-common-subexpressions", body(X, "a = Elu<alpha=1.0>(x) b = Elu<alpha=2.0>(x) y = Mul(a, b)")),
    case("inline-constant-if", X + f" <bool c = {{0}}> {{ y = If<{BRANCHES}>(c) }}", "Neg"),
    case("inline-constant-if", body("(float[2,3,4] x, bool c) => (float[2,3,4] y)", f"y = If<{BRANCHES}>(c)")),
    case(
        "fix-reshape-target",
        body(
            "(float[N,3,4] x) => (float[?,?] y)",
            "s = Shape<end=1>(x) t = Concat<axis=0>(s, rest) y = Reshape(x, t)",
            rest=[-1],
        ),
        "Reshape",
    ),
    case(
        "fix-reshape-target",
        body("(float[N,M] x) => (float[?,?] y)", "t = Transpose(x) s = Shape(t) y = Reshape(x, s)"),
    ),
    case("remove-identity", body(X, "a = Relu(x) b = Dropout(a) c = Concat<axis=0>(b) y = Identity(c)"), "Relu"),
    case("remove-identity", body(X, "y = Identity(x)")),
    case("remove-identity", body("(float[2] x) => (float[2] a, float[2] y)", "a = Relu(x) y = Identity(a)")),
    case("remove-identity", body("(float[2] x) => (float[2] y, bool[2] mask)", "t, mask = Dropout(x) y = Relu(t)")),
    case("remove-idle-reshape", body(X, then_relu("t = Reshape(x, s)"), s=[0, -1, 4]), "Relu"),
    case("remove-idle-reshape", body(X, then_relu("t = Reshape(x, s)"), s=[2, 4, 3])),
    case("remove-idle-slice", body(X, then_relu("t = Slice(x, s, e)"), s=[0], e=[9]), "Relu"),
    case("remove-idle-slice", body(X, then_relu("t = Slice(x, s, e, a, s)"), s=[-1], e=[-9], a=[0])),
    case("remove-idle-pad", body(X, then_relu("t = Pad(x, p)"), p=[0] * 6), "Relu"),
    case("remove-idle-pad", body(X, then_relu("t = Pad(x, p)"), p=[0, 0, 1, 0, 0, -1])),
    case("remove-idle-transpose", body(X, then_relu("t = Transpose<perm=[0,1,2]>(x)")), "Relu"),
    case("remove-idle-transpose", body(X, then_relu("t = Transpose(x)"))),
    case("remove-idle-cast", body(X, then_relu("t = Cast<to=1>(x)")), "Relu"),
    case("remove-idle-cast", body(X, "t = Cast<to=6>(x) y = Cast<to=1>(t)")),
    case("remove-idle-pool", body(IMAGE, then_relu("t = MaxPool<kernel_shape=[1,1]>(x)")), "Relu"),
    case("remove-idle-pool", body(IMAGE, then_relu("t = MaxPool<kernel_shape=[1,1], strides=[2,2]>(x)"))),
    case("remove-idle-resize", body(IMAGE, then_relu('t = Resize(x, "", "", s)'), s=[1, 4, 6, 6]), "Relu"),
    case(
        "remove-idle-resize",
        IMAGE + ' <float[4] s = {1,1,1.1,1.1}> { t = Resize<mode="linear">(x, "", s) y = Relu(t) }',
    ),
    case("remove-idle-reduction", body(IMAGE, then_relu("t = ReduceMean<axes=[0]>(x)")), "Relu"),
    case("remove-idle-reduction", body(IMAGE, then_relu("t = ReduceL2<axes=[0]>(x)"))),
    case("remove-idle-clip", body(X, then_relu("t = Clip(x)")), "Relu"),
    case(
        "remove-idle-clip",
        "(int8[4] x) => (float[4] y) <float s = {2}> { d = DequantizeLinear(x, s) t = Clip(d) y = Relu(t) }",
    ),
    case(
        "remove-neutral-arithmetic",
        X + " <float one = {1}, float[4] zero = {0,0,0,0}> { a = Mul(one, x) t = Sub(a, zero) y = Relu(t) }",
        "Relu",
    ),
    case(
        "remove-neutral-arithmetic",
        X + " <float one = {1}, float zero = {0}> { a = Div(one, x) t = Sub(zero, a) y = Relu(t) }",
    ),
    case(
        "remove-neutral-arithmetic",
        "(float[1] x) => (float[2] y) <float[2] zero = {0,0}> { t = Add(x, zero) y = Relu(t) }",
    ),
    case("remove-decided-where", X + " <bool c = {0}> { t = Where(c, W_4, x) y = Relu(t) }", "Relu"),
    case("remove-decided-where", X + " <bool c = {1}> { t = Where(c, W_4, x) y = Relu(t) }"),
    case("remove-repeats", body(X, then_relu("a = Neg(x) b = Neg(a) t = Relu(b)")), "Relu"),
    case("remove-repeats", body(X, then_relu("t = Neg(x)"))),
    case(
        "remove-empty-parts", "(float[2] x) => (float[?] y) <float[0] e = {}> { y = Concat<axis=0>(e, x, x) }", "Concat"
    ),
    case("remove-empty-parts", body(X, "y = Concat<axis=0>(x, x)")),
    case(
        "remove-implied-expand",
        body(X, "m = ReduceMax<axes=[2]>(x) e = Expand(m, s) y = Sub(e, x)", s=[2, 3, 4]),
        "ReduceMax Sub",
    ),
    case("remove-implied-expand", body(X, "m = ReduceMax<axes=[2]>(x) e = Expand(m, s) y = Sub(e, m)", s=[2, 3, 4])),
    case("merge-transposes", body(X, "t = Transpose<perm=[1,0,2]>(x) y = Transpose<perm=[0,2,1]>(t)"), "Transpose"),
    case("merge-transposes", body(X, "a = Transpose(x) t = Transpose(a) y = Relu(t)"), "Relu"),
    case("merge-transposes", body(X, "a = Transpose(x) t = Softmax(a) y = Transpose(t)")),
    case(
        "sink-transposes",
        body(
            IMAGE,
            "t = Transpose<perm=[0,2,3,1]>(x) a = Add(t, W_4) s = Sigmoid(a) m = Mul(a, s) c = Concat<axis=-1>(m, t) "
            "q = Pad(c, p) r = ReduceMean<axes=[1]>(q) d = Sub(q, r) "
            "e = Slice(d, one, five, one) f = Softmax(e) y = Transpose<perm=[0,3,1,2]>(f)",
            p=[0, 1, 2, 0, 0, 0, 1, 0],
            one=[1],
            five=[5],
        ),
        "Transpose Add Sigmoid Mul Concat Pad ReduceMean Sub Slice Softmax",  # The Transpose is that of the weight.
    ),
    case("sink-transposes", body(X, "t = Transpose(x) y = Relu(t)")),
    case("sink-transposes", body(X, "t = Transpose(x) s = Softmax<axis=1>(t) y = Transpose(s)"), opset=12),
    case(
        "reduce-before-transpose",
        body(
            "(float[2,4,5,6] x) => (float[2,4] y)",
            "t = Transpose<perm=[0,2,3,1]>(x) y = ReduceMean<axes=[1,2], keepdims=0>(t)",
        ),
        "ReduceMean",
    ),
    case(
        "reduce-before-transpose",
        body("(float[2,3,4] x) => (float[4,2] y)", "t = Transpose(x) y = ReduceMean<axes=[1], keepdims=0>(t)"),
    ),
    case(
        "merge-unsqueezes",
        body("(float[N,M] x) => (float[?,?,?,?] y)", "t = Unsqueeze(x, a) y = Unsqueeze(t, b)", a=[1], b=[0]),
        "Unsqueeze",
    ),
    case(
        "merge-unsqueezes",
        body("(float[1,N,1,M] x) => (float[?,?] y)", "t = Squeeze(x, a) y = Squeeze(t, b)", a=[0], b=[1]),
        "Squeeze",
    ),
    case(
        "merge-unsqueezes",
        body("(float[1,N,M] x) => (float[?,?,?] y)", "t = Squeeze(x, a) y = Unsqueeze(t, b)", a=[0], b=[1]),
    ),
    case(
        "merge-reshapes",
        body(
            "(float[N,3,4] x) => (float[?,?] y)",
            "a = Unsqueeze(x, one) b = Transpose<perm=[0,2,1,3]>(a) y = Flatten(b)",
            one=[1],
        ),
        "Reshape",
    ),
    case("merge-reshapes", body(X, "a = Flatten(x) t = Transpose(a) y = Reshape(t, s)", s=[2, 3, 4])),
    case(
        "merge-expands",
        body("(float[1,1] x) => (float[?,?,?] y)", "t = Expand(x, a) y = Expand(t, b)", a=[3, 1], b=[2, 1, 4]),
        "Expand",
    ),
    case(
        "merge-expands",
        body("(float[1] x) => (float[3] t, float[2,3] y)", "t = Expand(x, a) y = Expand(t, b)", a=[3], b=[2, 1]),
    ),
    case(
        "merge-slices",
        body(
            IMAGE,
            "t = Slice(x, s, e, a) y = Slice(t, s, f, b, two)",
            s=[1, 1],
            e=[5, 3],
            a=[2, 1],
            f=[9, -1],
            b=[2, 3],
            two=[2, 2],
        ),
        "Slice",
    ),
    case("merge-slices", body(IMAGE, "t = Slice(x, s, e, a) y = Slice(t, s, e, a)", s=[1], e=[-1], a=[2])),
    case(
        "merge-concats",
        body(X, "n = Neg(x) a = Concat<axis=2>(x, n) b = Concat<axis=-1>(n, a) y = Concat<axis=2>(b, x)"),
        "Neg Concat",
    ),
    case("merge-concats", body(X, "a = Concat<axis=1>(x, x) b = Neg(a) y = Concat<axis=2>(a, b)")),
    case("remove-split-concat", body(X, then_relu("a, b = Split<axis=2>(x) t = Concat<axis=-1>(a, b)")), "Relu"),
    case("remove-split-concat", body(X, then_relu("a, b = Split<axis=2>(x) t = Concat<axis=-1>(b, a)"))),
    case("merge-casts", body(X, then_relu("a = Cast<to=11>(x) t = Cast<to=1>(a)")), "Relu"),
    case("merge-casts", body(X, then_relu("a = Cast<to=10>(x) t = Cast<to=1>(a)"))),
    case("merge-casts", body("(int32[3] x) => (int32[3] y)", "a = Cast<to=1>(x) t = Cast<to=6>(a) y = Neg(t)")),
    case("resolve-cast-like", body("(int32[4] x) => (float[4] y)", "y = CastLike(x, W_4)"), "Cast"),
    case("resolve-cast-like", body("(int32[4] x) => (float[4] y)", "y = Cast<to=1>(x)")),
    case(
        "compose-layer-normalization",
        X + f" <float eps = {{0.01}}> {{ {CENTRE.format(-1, 2)} {DIVIDE} }}",
        "LayerNormalization",
    ),
    case("compose-layer-normalization", X + f" <float eps = {{0.01}}> {{ {CENTRE.format(1, 1)} {DIVIDE} }}"),
    case("compose-layer-normalization", X + f" <float eps = {{0.01}}> {{ {CENTRE.format(2, 2)} {DIVIDE} }}", opset=16),
    case(
        "compose-gelu",
        X + f" <float root = {{1.4142135}}, float one = {{1}}, float half = {{0.5}}> {{ {GELU} }}",
        "Gelu",
        20,
    ),
    case(
        "compose-gelu",
        X + " <float three = {3}, float k = {0.044715}, float q = {0.7978846}, float one = {1}, float half = {0.5}>"
        f" {{ {TANH_GELU} y = Mul(g, h) }}",
        "Gelu",
        20,
    ),
    case(
        "compose-gelu", X + f" <float root = {{1.41}}, float one = {{1}}, float half = {{0.5}}> {{ {GELU} }}", opset=20
    ),
    case("compose-hard-sigmoid", X + RAMP % ("six", "m = Mul(c, x) y = Div(m, six)"), "HardSigmoid Mul"),
    case("compose-hard-sigmoid", X + RAMP % ("three", "y = Div(c, six)")),
    case("compose-hard-swish", body(X, "g = HardSigmoid<alpha=0.16666667>(x) y = Mul(g, x)"), "HardSwish"),
    case("compose-hard-swish", body(X, "g = HardSigmoid(x) y = Mul(g, x)")),
    case(
        "compose-lp-normalization",
        X + " <float eps = {1e-12}> { n = ReduceL2<axes=[1]>(x) c = Clip(n, eps) y = Div(x, c) }",
        "LpNormalization",
    ),
    case(
        "compose-lp-normalization",
        X + " <float eps = {2}> { n = ReduceL2<axes=[1]>(x) c = Clip(n, eps) y = Div(x, c) }",
    ),
    case(
        "compose-depth-to-space",
        f"(float[1,8,3,5] x) => (float[1,2,6,10] y) <{ints(split=[1, 2, 2, 2, 3, 5], result=[1, 2, 6, 10])}>"
        + SHUFFLE % "[0,1,4,2,5,3]",
        "DepthToSpace",
    ),
    case(
        "compose-depth-to-space",
        f"(float[1,8,3,5] x) => (float[1,2,6,10] y) <{ints(split=[1, 2, 2, 2, 3, 5], result=[1, 2, 6, 10])}>"
        + SHUFFLE % "[0,3,4,1,5,2]",
        "DepthToSpace",
    ),
    case(
        "compose-depth-to-space",
        f"(float[1,8,3,5] x) => (float[1,2,10,6] y) <{ints(split=[1, 2, 2, 2, 3, 5], result=[1, 2, 10, 6])}>"
        + SHUFFLE % "[0,1,4,2,5,3]",
    ),
    case("fuse-batch-normalization", body(IMAGE, f"c = Conv<group=2>(x, W_4x2x3x3, W_4) y = {NORM}"), "Conv"),
    case(
        "fuse-batch-normalization", body(IMAGE, f"c = ConvTranspose<group=2>(x, W_4x2x3x3) y = {NORM}"), "ConvTranspose"
    ),
    case("fuse-batch-normalization", body(ROWS, f"c = Gemm<alpha=0.5, beta=2.0>(x, W_4x4, W_1x4) y = {NORM}"), "Gemm"),
    case("fuse-batch-normalization", body(ROWS, f"c = MatMul(x, W_4x4) y = {NORM}"), "Gemm"),
    case("fuse-batch-normalization", body("(float[2,4,4] x) => (float[2,4,4] y)", f"c = MatMul(x, W_4x4) y = {NORM}")),
    case("fuse-batch-normalization", body(IMAGE, f"c = Conv(x, W_4x4x1x1) n = {NORM} y = Add(n, c)")),
    case("fuse-batch-normalization", body(IMAGE[:-1] + ", float[?,?,?,?] c)", f"c = Conv(x, W_4x4x1x1) y = {NORM}")),
    case(
        "fuse-scale",
        body(
            IMAGE,
            "c = Conv(x, W_4x4x1x1, W_4) m = Mul(W_4x1x1, c) d = Div(m, P_1) e = Conv(x, W_4x4x1x1, W_4) y = Add(d, e)",
        ),
        "Conv Conv Add",
    ),
    case("fuse-scale", body(ROWS, "c = Gemm<transB=1>(x, W_4x4, W_4) y = Mul(c, P_4)"), "Gemm"),
    case("fuse-scale", body(X, "c = LayerNormalization(x, W1_4, W2_4) y = Mul(c, P_4)"), "LayerNormalization"),
    case("fuse-scale", body(IMAGE, "c = Conv(x, W_6x4x1x1) y = Mul(c, W_6)")),
    case("fuse-scale", body(IMAGE, "c = Conv(x, W_4x4x1x1) y = Div(P_1, c)")),
    case("fuse-bias", body(IMAGE, "c = Conv(x, W_4x4x1x1) a = Add(c, W_1x4x1x1) y = Sub(a, P_1)"), "Conv"),
    case("fuse-bias", body(IMAGE, "c = Conv(x, W_4x4x1x1) y = Sub(W_4x1x1, c)")),
    case(
        "fuse-linear-scale",
        body(X, "m = MatMul(x, W_4x5) a = Add(W_5, m) t = Transpose<perm=[2,0,1]>(a) y = Mul(t, P_5x1x1)"),
        "MatMul Add Transpose",
    ),
    case(
        "fuse-linear-scale",
        body(X, "m = MatMul(x, W_4x3) a = Add(W_3, m) t = Transpose<perm=[0,2,1]>(a) y = Mul(t, P_3)"),
    ),
    case("fuse-matmul-add", body(ROWS, "m = MatMul(x, W_4x3) y = Add(W_3, m)"), "Gemm"),
    case(
        "fuse-matmul-add",
        body(
            "(float[24] x) => (float[?,?] y)",
            "r = Reshape(x, s) m = MatMul(r, W_4x3) a = Add(m, W_3) y = Flatten(a)",
            s=[2, 3, 4],
        ),
        "Reshape Reshape Gemm Reshape Flatten",
    ),
    case("fuse-matmul-add", body(X, "m = MatMul(x, W_4x3) y = Add(W_3, m)")),
    case("fuse-matmul-add", body("(float[1,4] x) => (float[2,3] y)", "m = MatMul(x, W_4x3) y = Add(W_2x3, m)")),
    case("fuse-transpose-gemm", body(ROWS, "t = Transpose(x) y = Gemm(t, W_5x2)"), "Gemm"),
    case("fuse-transpose-gemm", body(ROWS, "t = Transpose<perm=[0,1]>(x) y = Gemm(t, W_4x2)")),
    case(
        "fuse-matmul-gather",
        body("(int64[2,3] x) => (float[?,?,?] y)", "g = Gather(W_7x4, x) y = MatMul(g, W_4x3)"),
        "MatMul Gather",
    ),
    case(
        "fuse-matmul-gather",
        body("(int64[4] x) => (float[?,?] y)", "g = Gather<axis=1>(W_7x4, x) y = MatMul(g, W_4x3)"),
    ),
    case(
        "fuse-pad",
        body(IMAGE, "t = Pad(x, p) y = Conv<pads=[1,0,0,1]>(t, W_2x4x3x3)", p=[0, 0, 1, 2, 0, 0, 3, 0]),
        "Conv",
    ),
    case(
        "fuse-pad",
        body(IMAGE, "t = Pad(x, p) y = AveragePool<kernel_shape=[3,3]>(t)", p=[0, 0, 1, 2, 0, 0, 1, 0]),
        "AveragePool",
    ),
    case(
        "fuse-pad",
        body(IMAGE, "r = Relu(x) t = Pad(r, p) y = MaxPool<kernel_shape=[2,2]>(t)", p=[0, 0, 1, 1, 0, 0, 1, 1]),
        "Relu MaxPool",
    ),
    case("fuse-pad", body(IMAGE, "t = Pad(x, p) y = MaxPool<kernel_shape=[2,2]>(t)", p=[0, 0, 1, 1, 0, 0, 1, 1])),
    case(
        "fuse-pad",
        body(IMAGE, "t = Pad(x, p) y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(t)", p=[0, 0, 1, 1, 0, 0, 1, 1]),
    ),
    case("fuse-pad", body(IMAGE, 't = Pad<mode="reflect">(x, p) y = Conv(t, W_2x4x3x3)', p=[0, 0, 1, 1, 0, 0, 1, 1])),
    case(
        "inline-functions",
        body(X, "t = local.Outer<slope=0.3>(x) y = local.Outer<slope=0.6>(t)"),
        "LeakyRelu Neg LeakyRelu Neg",
    ),
    case("inline-functions", body(X, "y = Relu(x)")),
    case(
        "conv1d-to-conv2d",
        body(X, "y = Conv<strides=[2], pads=[1,2]>(x, W_5x3x2, W_5)"),
        "Unsqueeze Unsqueeze Conv Squeeze",
    ),
    case("conv1d-to-conv2d", body(IMAGE, "y = Conv(x, W_2x4x3x3)")),
    case("gemm-to-conv", body(ROWS, "y = Gemm<transB=1>(x, W_3x4, W_3)"), "Unsqueeze Unsqueeze Conv Flatten"),
    case(
        "gemm-to-conv",
        body(ROWS, "y = Gemm<transA=1, alpha=2.0, beta=3.0>(x, W_5x3, W_1)"),
        "Transpose Transpose Unsqueeze Mul Unsqueeze Mul Conv Flatten",
    ),
    case("gemm-to-conv", body(ROWS, "y = Gemm(x, W_4x3, W_5x3)")),
    case(
        "matmul-to-conv",
        body(X, "y = MatMul(x, W_4x5)"),
        "Unsqueeze Transpose Transpose Unsqueeze Conv Transpose Squeeze",
    ),
    case("matmul-to-conv", body(X, "y = MatMul(x, W_2x4x5)")),
    case("sum-to-add", body(X, "y = Sum(x, W_4, x)"), "Add Add"),
    case("sum-to-add", body(X, "y = Mean(x, W_4, x)")),
    case("prelu-to-relu", body(X, "y = PRelu(x, W_4)"), "Relu Mul Relu Neg Mul Add"),
    case("prelu-to-relu", body(X, "y = LeakyRelu(x)")),
    case("batch-normalization-to-mul-add", body(IMAGE, f"c = Relu(x) y = {NORM}"), "Relu Mul Add"),
    case(
        "batch-normalization-to-mul-add",
        body("(float[1,4,2] c, float[4] m) => (float[1,4,2] y)", "y = BatchNormalization(c, W1_4, W2_4, m, P_4)"),
    ),
    case("negative-pad-to-slice", body(X, "y = Pad(x, p)", p=[0, -1, 1, 0, 0, -2]), "Slice Pad"),
    case("negative-pad-to-slice", body(X, "y = Pad(x, p)", p=[0, 1, 1, 0, 0, 2])),
    case("fill-squeeze-axes", body("(float[1,3,1] x) => (float[3] y)", "y = Squeeze(x)"), "Squeeze"),
    case("fill-squeeze-axes", body("(float[1,N,1] x) => (float[?] y)", "y = Squeeze(x)")),
]


@pytest.mark.parametrize(("rule", "text", "expected", "opset"), CASES)
def test_rule(netsmith, tmp_path, rule, text, expected, opset):
    before = model_of(text, opset, FUNCTIONS if "local." in text else "")
    after = Converter(netsmith, tmp_path)(before, "--rules", rule, "--no-verify")
    assert (rule in after.text) == (expected is not None)
    assert sorted(after.operators) == sorted(expected.split() if expected else operators(before.graph))
    assert_same_results(before, after.model)


def test_every_rule_has_both_cases_and_is_documented(netsmith, tmp_path, program):
    message = Converter(netsmith, tmp_path).refusal(model_of(body(X, "y = Relu(x)")), "--rules", "none", status=2)
    rules = set(re.findall(r"[\w-]+", message.split("The rules are:")[1].split(".")[0]))
    assert rules == {each.values[0] for each in CASES if each.values[2]}
    assert rules == {each.values[0] for each in CASES if not each.values[2]}
    manual = (program.parents[3] / "docs" / "convert.md").read_text(encoding="utf-8")
    assert {rule for rule in rules if f"`{rule}`" not in manual} == set()
