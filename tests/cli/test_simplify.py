"""All the default rules together, with and without their proof."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from conversion import Converter, assert_close, assert_same_results, feeds_for, model_of, run


@pytest.fixture
def convert(netsmith, tmp_path):
    return Converter(netsmith, tmp_path)


def test_zeros_before_max_pool_stay(convert):
    before = model_of("""(float[1,1,2,2] x) => (float[1,1,3,3] y) <int64[8] p = {0,0,1,1,0,0,1,1}> {
        t = Pad(x, p) y = MaxPool<kernel_shape=[2,2]>(t) }""")
    [result] = run(convert(before, "--simplify", "--no-verify").model, {"x": np.full((1, 1, 2, 2), -1, np.float32)})
    assert result.ravel().tolist() == [0, 0, 0, 0, -1, 0, 0, 0, 0]


def test_folding_does_not_grow_the_file(convert):
    before = model_of("""(float[1,300] x) => (float[1,300] y, float[2000,300] z)
        <float s = {0.1}, int64[2] big = {2000,300}> {
        w = DequantizeLinear(q, s) a = MatMul(x, w) v = Cast<to=1>(h) y = MatMul(a, v)
        c = ConstantOfShape<value = float[1] {2}>(big) z = Mul(c, x) }""")
    before.graph.initializer.append(numpy_helper.from_array(np.ones((300, 300), np.int8), "q"))
    before.graph.initializer.append(numpy_helper.from_array(np.ones((300, 300), np.float16), "h"))
    after = convert(before, "--simplify")
    assert {"DequantizeLinear", "ConstantOfShape", "Cast"} <= set(after.operators)
    assert after.path.stat().st_size < before.ByteSize() + 100


def test_ir_3_model_fuses_and_keeps_one_input(convert):
    before = model_of(
        """(float[1,4,6,6] x) => (float[1,4,6,6] y) {
        c = Conv(x, W_4x4x1x1) y = BatchNormalization(c, W1_4, W2_4, W3_4, P_4) }""",
        8,
    )
    before.ir_version = 3
    before.graph.input.extend(
        helper.make_tensor_value_info(w.name, w.data_type, w.dims) for w in before.graph.initializer
    )
    after = convert(before, "--simplify")
    assert after.verified
    assert (after.operators, [port.name for port in after.model.graph.input]) == (["Conv"], ["x"])


def test_functions_and_custom_operators_survive(convert):
    before = model_of(
        """(float[4] x) => (float[4] y) {
        a = Identity(x) b = local.Twice(a) c = local.Mystery<k=3>(b) y = Identity(c) }""",
        functions='<domain: "local", opset_import: ["": 17]> Twice (a) => (b) { b = Add(a, a) }',
    )
    after = convert(before, "--simplify")
    assert after.operators == ["Twice", "Mystery"]
    assert after.model.functions == before.functions
    assert not after.verified
    assert "Mystery" in after.text


def test_subgraphs_are_simplified_and_keep_what_they_capture(convert):
    before = model_of("""(float[1,4,2,2] x, bool c) => (float[1,4,2,2] y) <int64 n = {3}, bool yes = {1}> {
        i = Identity(x) v = Conv(i, W_4x4x1x1) m = Mul(v, W_4x1x1)
        y = If<then_branch = a () => (float[1,4,2,2] t) { t1 = Transpose(v) t2 = Transpose(t1) t = Add(t2, m) },
               else_branch = b () => (float[1,4,2,2] e) {
                   e = Loop<body = l (int64 k, bool go, float[1,4,2,2] s) => (bool on, float[1,4,2,2] r) {
                       on = Identity(go) w = Neg(W_4x1x1) u = Identity(s) r = Add(u, w) }>(n, yes, i) }>(c) }""")
    after = convert(before, "--simplify")
    assert after.verified
    assert after.operators == ["Conv", "Mul", "If", "Add", "Loop", "Identity", "Add"]
    for condition in (True, False):
        feeds = feeds_for(before) | {"c": np.array(condition)}
        assert_close(run(after.model, feeds), run(before, feeds))


def test_a_changed_branch_that_no_input_takes_is_not_verified(convert):
    after = convert(
        model_of("""(float[4] x) => (float[4] y) <float far = {1000}> {
        m = ReduceMax<keepdims=0>(x) c = Greater(m, far)
        y = If<then_branch = rare () => (float[4] t) { i = Identity(x) t = Relu(i) },
               else_branch = usual () => (float[4] e) { e = Neg(x) }>(c) }"""),
        "--simplify",
    )
    assert not after.verified
    assert "no input took the branch 'rare'" in after.text


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ("z = Sub(x, x) y = Identity(z)", "the same for every input"),
        ("c = Greater(x, far) z = Compress(x, c) i = Identity(z) y = Relu(i)", "was empty for every input"),
    ],
)
def test_a_check_that_could_not_fail_says_so(convert, nodes, reason):
    after = convert(model_of(f"(float[4] x) => (float[?] y) <float far = {{1000}}> {{ {nodes} }}"), "--simplify")
    assert not after.verified
    assert reason in after.text


def test_samples_are_used_for_the_check(convert, tmp_path):
    before = model_of("""(float[4] x) => (float[?] y) <float far = {1000}> {
        c = Greater(x, far) z = Compress(x, c) i = Identity(z) y = Relu(i) }""")
    samples = tmp_path / "samples"
    samples.mkdir()
    assert "samples" in convert.refusal(before, "--simplify", "--samples", samples)
    for index in range(2):
        np.save(samples / f"{index}.npy", np.full(4, 2000 + index, np.float32))
    assert "Verified on 2 samples" in convert(before, "--simplify", "--samples", samples).text


def test_a_node_that_cannot_be_folded_spoils_no_other(convert):
    before = model_of("""(float[100] x, bool c) => (float[100] y) <int64[1] far = {500}> {
        s = Sigmoid(W_100) y = If<then_branch = a () => (float[100] t) { g = Gather(s, far) t = Add(x, g) },
                                  else_branch = b () => (float[100] e) { h = Tanh(s) e = Add(x, h) }>(c) }""")
    assert convert(before, "--simplify", "--no-verify").operators == ["If", "Gather", "Add", "Add"]


def test_rules_can_be_switched(convert):
    before = model_of("(float[4] x) => (float[4] y) { i = Identity(x) y = Sum(i, x, x) }")
    assert convert(before, "--enable", "sum-to-add", "--disable", "remove-identity").operators == [
        "Identity",
        "Add",
        "Add",
    ]


def test_steps_replay_from_a_project(netsmith, tmp_path):
    onnx.save(
        model_of("(float[1,3,8,8] x) => (float[1,2,8,8] y) { i = Identity(x) y = Conv(i, W_2x3x1x1) }"),
        tmp_path / "m.onnx",
    )
    (tmp_path / "p.netsmith").write_text(
        "netsmith: 1\nmodel: m.onnx\noutput: out.onnx\nsteps:\n"
        "  - batch: {size: n}\n  - opset: {version: 20}\n  - layout: {inputs: nhwc}\n"
        "  - simplify: {disable: [fuse-pad], growth_limit: 0}\n  - precision: {to: fp16, fp16_interface: true}\n"
    )
    netsmith("build", tmp_path / "p.netsmith")
    model = onnx.load(tmp_path / "out.onnx")
    assert [node.op_type for node in model.graph.node] == ["Transpose", "Conv"]
    assert run(model, {"x": np.ones((2, 8, 8, 3), np.float16)})[0].shape == (2, 2, 8, 8)


class RandomGraph:
    """Grows a graph from the kinds of node that the rules look for. `shapes` holds the sizes for a batch of 2."""

    def __init__(self, seed, opset):
        self.random = np.random.default_rng(seed)
        self.opset = opset
        self.nodes, self.weights = [], []
        self.shapes = {"x": (2, 4, 4, 6)}

    def constant(self, values):
        self.weights.append(numpy_helper.from_array(np.asarray(values), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape):
        if self.random.random() < 0.15:
            return self.constant(np.full(shape, self.random.integers(2), np.float32))
        return self.constant(self.random.uniform(-1, 1, shape).astype(np.float32))

    def add(self, operator, inputs, shape, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        if shape is not None:
            self.shapes[name] = tuple(int(size) for size in shape)
        return name

    def with_axes(self, operator, x, axes, shape, since, **attributes):
        if self.opset >= since:
            return self.add(operator, [x, self.constant(axes)], shape, **attributes)
        return self.add(operator, [x], shape, axes=axes, **attributes)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def grow(self):
        names = list(self.shapes)
        x = names[-1] if self.random.random() < 0.8 else self.pick(names)
        shape = self.shapes[x]
        steps = [
            self.unary,
            self.transpose,
            self.transpose,
            self.arithmetic,
            self.arithmetic,
            self.join,
            self.reshape,
            self.slice,
            self.pad,
            self.reduce,
            self.linear,
            self.cast,
            self.squeeze,
        ]
        self.pick(steps + [self.window, self.window, self.normalize] * (len(shape) == 4))(
            x, shape, int(self.random.integers(len(shape)))
        )

    def unary(self, x, shape, axis):
        operator = self.pick(["Relu", "Neg", "Identity", "Dropout", "Tanh", "Abs", "Softmax"])
        self.add(operator, [x], shape, **({"axis": axis} if operator == "Softmax" else {}))

    def transpose(self, x, shape, axis):
        order = (
            self.pick([(0, 2, 3, 1), (0, 3, 1, 2)]) if len(shape) == 4 and axis else self.random.permutation(len(shape))
        )
        self.add("Transpose", [x], [shape[i] for i in order], perm=[int(i) for i in order])

    def arithmetic(self, x, shape, axis):
        twin = self.pick([name for name, other in self.shapes.items() if other == shape])
        along = self.weight(shape[axis], *[1] * (len(shape) - axis - 1))
        operands = [x, self.pick([twin, along, along, self.weight()])]
        self.add(self.pick(["Add", "Mul", "Sub"]), operands[:: self.pick([1, 1, -1])], shape)

    def join(self, x, shape, axis):
        twin = self.pick([name for name, other in self.shapes.items() if other == shape])
        if np.prod(shape) < 1000:
            self.add(
                "Concat",
                [x, twin],
                [*shape[:axis], 2 * shape[axis], *shape[axis + 1 :]],
                axis=axis - self.pick([0, len(shape)]),
            )

    def reshape(self, x, shape, axis):
        source, other = self.pick([each for each in self.shapes.items() if np.prod(each[1]) == np.prod(shape)])
        if axis:
            self.add("Reshape", [x, self.add("Shape", [source], None)], other)
        else:
            self.add("Flatten", [x], [shape[0], np.prod(shape[1:])])

    def slice(self, x, shape, axis):
        start, end, step = self.pick([(0, 99, 1), (1, 99, 1), (0, -1, 1), (0, 99, 2), (-1, -99, -1), (1, 3, 1)])
        if size := len(range(shape[axis])[start:end:step]):
            self.add(
                "Slice",
                [x, *(self.constant([v]) for v in (start, end, axis, step))],
                [*shape[:axis], size, *shape[axis + 1 :]],
            )

    def pad(self, x, shape, axis):
        pads = self.random.integers(0, 2, (2, len(shape))) * (np.arange(len(shape)) >= max(axis, 2))
        value = self.constant(np.float32(self.pick([0, 0, 1])))
        self.add("Pad", [x, self.constant(pads.ravel()), value], shape + pads.sum(0))

    def reduce(self, x, shape, axis):
        keep = int(len(shape) < 3 or self.random.random() < 0.7)
        self.with_axes(
            self.pick(["ReduceMean", "ReduceMax"]),
            x,
            [axis],
            [*shape[:axis], *[1] * keep, *shape[axis + 1 :]],
            18,
            keepdims=keep,
        )

    def linear(self, x, shape, axis):
        self.add("MatMul", [x, self.weight(shape[-1], 4)], [*shape[:-1], 4])

    def cast(self, x, shape, axis):
        self.add("Cast", [self.add("Cast", [x], None, to=self.pick([1, 11]))], shape, to=1)

    def squeeze(self, x, shape, axis):
        if shape[axis] == 1 and len(shape) > 2:
            self.with_axes("Squeeze", x, [axis], shape[:axis] + shape[axis + 1 :], 13)
        elif len(shape) < 5:
            self.with_axes("Unsqueeze", x, [axis], (*shape[:axis], 1, *shape[axis:]), 13)

    def window(self, x, shape, axis):
        size = min(self.pick([1, 2, 3]), *shape[2:])
        pad = int(self.random.integers(size))
        sides = [side + 2 * pad - size + 1 for side in shape[2:]]
        if axis < 3:
            inputs = [x, self.weight(4, shape[1], size, size), self.weight(4)][: self.pick([2, 3])]
            self.add("Conv", inputs, [shape[0], 4, *sides], pads=[pad] * 4)
        else:
            self.add(
                self.pick(["MaxPool", "AveragePool"]),
                [x],
                [*shape[:2], *sides],
                kernel_shape=[size] * 2,
                pads=[pad] * 4,
            )

    def normalize(self, x, shape, axis):
        variance = self.constant(self.random.uniform(0.5, 2, shape[1]).astype(np.float32))
        self.add("BatchNormalization", [x, *(self.weight(shape[1]) for _ in range(3)), variance], shape)

    def model(self, batch):
        for _ in range(60):
            self.grow()
        names = list(self.shapes)[1:]
        chosen = sorted({*names[4::9], names[-1]})
        outputs = [helper.make_tensor_value_info(name, 1, [None] * len(self.shapes[name])) for name in chosen]
        graph = helper.make_graph(
            self.nodes, "random", [helper.make_tensor_value_info("x", 1, [batch, 4, 4, 6])], outputs, self.weights
        )
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", self.opset)])


@pytest.mark.parametrize("seed", range(60))
def test_random_graphs_keep_their_outputs_without_the_proof(convert, seed):
    before = RandomGraph(seed, opset=(11, 13, 17, 20)[seed % 4]).model(batch="N" if seed % 3 == 0 else 2)
    extra = ["--enable", "matmul-to-conv,gemm-to-conv,batch-normalization-to-mul-add"] if seed % 5 == 0 else []
    after = convert(before, "--simplify", "--no-verify", "--opset", (11, 12, 18, 21, 13, 17, 20)[seed % 7], *extra)
    feeds = feeds_for(before, size=2)
    assert_close(run(after.model, feeds), run(before, feeds), 1e-3)


def test_a_long_chain_merges(convert):
    nodes = " ".join(f"v{i + 1} = Transpose<perm=[1,2,0]>(v{i})" for i in range(3001))
    before = model_of(f"(float[2,3,4] v0) => (float[3,4,2] v3001) {{ {nodes} }}")
    after = convert(before, "--simplify", "--no-verify")
    assert after.operators == ["Transpose"]
    assert_same_results(before, after.model)


# The fewer of what OnnxSlim 0.1.99 and onnxsim 0.8.1 leave, in all graphs. Neither takes the model of opset 1.
PEER_NODES = {
    "mnist_cntk": 8,
    "mnist_logreg_sklearn": 3,
    "mnist_opset1": 8,
    "mnist_pytorch": 11,
    "ppocr_v3_det_en": 230,
    "retinaface_qdq": 456,
    "selfie_segmentation": 171,
    "shufflenet_v2_int8": 189,
    "silero_vad": 152,
    "squeezenet_fp16": 65,
    "super_resolution_x3": 10,
    "ultraface_rfb_320": 125,
    "yolox_nano": 365,
    "yunet_n_dynamic": 163,
}


@pytest.mark.parametrize("name", PEER_NODES)
def test_real_models_are_verified_and_as_small_as_the_peers_make_them(convert, data, name):
    after = convert(data / "models" / f"{name}.onnx", "--simplify")
    assert "left out" not in after.text
    assert "Verified on" in after.text or "No rule changed" in after.text
    assert len(after.operators) <= PEER_NODES[name]
