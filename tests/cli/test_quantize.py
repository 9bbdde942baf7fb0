"""`netsmith quantize` and `netsmith compare`, with stock ONNX Runtime as the judge."""

import csv
import shutil

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper, parser

SHAPE = (1, 3, 12, 12)
CNN = """g (float[1,3,H,W] x) => (float[1,10] y) {
    [first] a = Conv<pads=[1,1,1,1]>(x, w1, b1)
    [relu] r = Relu(a)
    [second] b = Conv<pads=[1,1,1,1]>(r, w2, b2)
    s = Relu(b)
    [third] c = Conv(s, w3, b3)
    d = Add(c, r)
    e = Relu(d)
    p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(e)
    m = GlobalAveragePool(p)
    f = Flatten(m)
    [last] y = Gemm<transB=1>(f, w4, b4) }"""
CNN_WEIGHTS = {
    **{"w1": (16, 3, 3, 3), "w2": (16, 16, 3, 3), "w3": (16, 16, 1, 1), "w4": (10, 16)},
    **{"b1": (16,), "b2": (16,), "b3": (16,), "b4": (10,)},
}
ONE_CONV = "g (float[1,3,H,W] x) => (float[1,4,H,W] y) { [conv] y = Conv(x, w, b) }"
MLP = """g (float[1,T,32] x) => (float[1,T,8] y) {
    a = MatMul(x, w1)
    b = Add(a, b1)
    c = Tanh(b)
    y = MatMul(c, w2) }"""
MLP_WEIGHTS = {"w1": (32, 48), "b1": (48,), "w2": (48, 8)}
FLOAT_KERNELS = {"Conv", "FusedConv", "Gemm", "FusedGemm", "MatMul", "FusedMatMul"}


def random_weights(shapes, seed=0):
    rng = np.random.default_rng(seed)
    return {
        name: rng.normal(0, 0.1 if len(shape) == 1 else (np.prod(shape) / shape[0]) ** -0.5, shape)
        for name, shape in shapes.items()
    }


def draw(count, shape=SHAPE, seed=1):
    """Samples that differ in their channels' means too, so that pooled results vary."""
    rng = np.random.default_rng(seed)
    offsets = (1, shape[1], *[1] * (len(shape) - 2))
    return [(rng.normal(size=shape) + rng.normal(0, 0.7, offsets)).astype(np.float32) for _ in range(count)]


def run(model, x):
    return ort.InferenceSession(str(model)).run(None, {"x": x})[0]


def sqnr(expected, actual):
    return 10 * np.log10(np.sum(np.square(expected)) / np.sum(np.square(np.subtract(actual, expected))))


def constants(path):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}


def kernels(path):
    """What ONNX Runtime runs, with its default options."""
    options = ort.SessionOptions()
    options.optimized_model_filepath = str(path.with_suffix(".optimized"))
    options.log_severity_level = 3
    ort.InferenceSession(str(path), options)
    return [node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node]


class Case:
    def __init__(self, netsmith, folder):
        self.netsmith = netsmith
        self.model, self.output, self.samples = folder / "float.onnx", folder / "int8.onnx", folder / "samples"

    def build(self, graph, weights, samples, opset=17):
        model = parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]>{graph}')
        for name, values in weights.items():
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        onnx.save(model, self.model)
        self.samples.mkdir()
        for index, sample in enumerate(samples):
            np.save(self.samples / f"{index:03}.npy", sample)
        return self

    def quantize(self, *options, status=0):
        return self.netsmith(
            "quantize", self.model, "--calibration", self.samples, "-o", self.output, "--json", *options, status=status
        )

    def verdict(self, *options):
        return self.quantize(*options).json()["verdict"]

    def sqnr(self, inputs):
        before, after = (ort.InferenceSession(str(path)) for path in (self.model, self.output))
        return sqnr(*([session.run(None, {"x": x})[0] for x in inputs] for session in (before, after)))


@pytest.fixture
def case(netsmith, tmp_path):
    return Case(netsmith, tmp_path)


@pytest.fixture
def cnn(case):
    return case.build(CNN, random_weights(CNN_WEIGHTS), draw(40))


@pytest.mark.parametrize("scheme", ["int8", "int8-fast", "uint8", "symmetric", "power-of-two"])
def test_every_layer_runs_as_an_integer_kernel(cnn, scheme):
    verdict = cnn.verdict("--scheme", scheme, "--no-recovery")
    onnx.checker.check_model(cnn.output, full_check=True)
    ran = kernels(cnn.output)
    assert (ran.count("QLinearConv"), ran.count("QGemm"), ran.count("QLinearAdd")) == (3, 1, 1)
    assert verdict["macs_8bit"] == pytest.approx(1)
    assert cnn.sqnr(draw(8, seed=2)) > 22


def test_the_verdict_is_what_onnx_runtime_gives_on_the_held_out_samples(cnn):
    verdict = cnn.verdict()
    assert (len(verdict["calibration"]), len(verdict["held_out"])) == (30, 10)
    assert not set(verdict["calibration"]) & set(verdict["held_out"])
    assert verdict["sqnr_db"] == pytest.approx(cnn.sqnr([np.load(file) for file in verdict["held_out"]]), abs=0.5)
    assert "tensor similarity alone" in verdict["summary"]


def test_the_seed_chooses_a_subset_and_the_result_repeats(cnn):
    first = cnn.verdict("--samples", 12, "--seed", 3)["calibration"]
    written = cnn.output.read_bytes()
    assert cnn.verdict("--samples", 12, "--seed", 3)["calibration"] == first
    assert cnn.output.read_bytes() == written
    assert cnn.verdict("--samples", 12, "--seed", 4)["calibration"] != first


def test_full_scale_products_do_not_saturate(case):
    graph = "g (float[1,64,2,2] x) => (float[1,4,2,2] y) { y = Conv(x, w) }"
    full = np.ones((1, 64, 2, 2), np.float32)
    case.build(graph, {"w": np.ones((4, 64, 1, 1))}, [full, full / 2, full / 4, full]).quantize()
    assert run(case.output, full) == pytest.approx(64, rel=0.01)
    signed = [values for values in constants(case.output).values() if values.dtype == np.int8]
    assert all(np.abs(values.astype(int)).max() <= 64 for values in signed)


def test_tiny_weights_do_not_clip_the_bias(case):
    weights = {"w": np.resize([1e-7, -1e-7], (4, 3, 1, 1)), "b": np.full(4, 5)}
    case.build(ONE_CONV, weights, draw(8)).quantize("--no-recovery")
    assert run(case.output, draw(1)[0]) == pytest.approx(5, rel=0.005)


@pytest.mark.parametrize("method", ["auto", "minmax", "percentile", "entropy", "mse"])
def test_zero_channels_and_a_zero_first_sample_get_positive_scales(case, method):
    weights = random_weights(CNN_WEIGHTS)
    weights["w1"][3] = weights["b1"][3] = weights["w3"][:] = weights["b3"][:] = 0
    case.build(CNN, weights, [np.zeros(SHAPE, np.float32), *draw(23)]).quantize("--method", method)
    scales = [values for name, values in constants(case.output).items() if "_scale" in name]
    assert len(scales) > 10
    assert all(np.isfinite(values).all() and (values > 0).all() for values in scales)
    assert case.sqnr(draw(4, seed=2)) > 18


def test_samples_may_differ_in_width(case):
    samples = [draw(1, (1, 3, 12, width), seed=width)[0] for width in range(8, 32)]
    case.build(CNN, random_weights(CNN_WEIGHTS), samples).quantize()
    assert case.sqnr(draw(4, (1, 3, 12, 50))) > 22


@pytest.mark.parametrize("options", [(), ("--no-recovery",)])
@pytest.mark.parametrize("tail", ["y = Identity(c)", "y = Conv(c, same)"])
def test_scores_survive_a_concat_with_boxes(case, tail, options):
    graph = f"""g (float[1,3,H,W] x) => (float[1,5,H,W] y) <float size = {{640}}> {{
        a = Conv(x, w1)
        b = Sigmoid(a)
        boxes = Mul(b, size)
        l = Conv(x, w2)
        scores = Sigmoid(l)
        wide = Conv(boxes, four)
        c = Concat<axis=1>(wide, scores)
        {tail} }}"""
    weights = random_weights({"w1": (4, 3, 1, 1), "w2": (1, 3, 1, 1)})
    weights |= {"four": np.eye(4).reshape(4, 4, 1, 1), "same": np.eye(5).reshape(5, 5, 1, 1)}
    case.build(graph, weights, draw(24)).quantize(*options)
    x = draw(1)[0]
    assert np.abs(run(case.output, x) - run(case.model, x))[:, 4].max() < 0.05


def test_samples_with_nan_or_infinity_are_named_and_poison_nothing(case):
    samples = draw(24)
    samples[0][0, 0, 0, 0], samples[3][0, 1, 2, 3], samples[5][0, 2, 1, 1] = np.nan, np.nan, np.inf
    result = case.build(CNN, random_weights(CNN_WEIGHTS), samples).quantize().json()
    assert sorted(file[-7:] for file in result["verdict"]["unusable"]) == ["000.npy", "003.npy", "005.npy"]
    assert case.sqnr(draw(4, seed=2)) > 22


def test_percentile_matches_numpy(case):
    samples = [np.random.default_rng(seed).laplace(size=(1, 3, 64, 64)).astype(np.float32) for seed in range(8)]
    case.build(ONE_CONV, random_weights({"w": (4, 3, 1, 1), "b": (4,)}), samples)
    verdict = case.verdict("--method", "percentile", "--percentile", 99.8, "--no-recovery")
    low, high = np.percentile([np.load(file) for file in verdict["calibration"]], [0.1, 99.9])
    assert constants(case.output)["x_scale"] == pytest.approx((high - low) / 255, rel=0.01)


def test_mse_finds_the_range_with_the_least_error(case):
    samples = [np.random.default_rng(seed).laplace(size=(1, 3, 128, 128)).astype(np.float32) for seed in range(4)]
    case.build(ONE_CONV, random_weights({"w": (4, 3, 1, 1), "b": (4,)}), samples)
    values = np.array([np.load(file) for file in case.verdict("--method", "mse", "--no-recovery")["calibration"]])

    def error(scale, zero):
        return np.mean(np.square((np.clip(np.round(values / scale) + zero, 0, 255) - zero) * scale - values))

    found = constants(case.output)
    least = min(error(scale, zero) for scale in np.linspace(0.05, 0.11, 25) for zero in range(112, 145, 4))
    assert error(float(found["x_scale"]), int(found["x_zero_point"])) < 1.03 * least


def test_power_of_two_scales(cnn):
    cnn.quantize("--scheme", "power-of-two")
    exponents = np.log2([values for name, values in constants(cnn.output).items() if "_scale" in name])
    assert len(exponents) > 10
    assert (exponents == np.round(exponents)).all()


def test_sixteen_bits(cnn):
    cnn.quantize("--scheme", "uint8", "--no-recovery")
    narrow = cnn.sqnr(draw(8))
    verdict = cnn.verdict("--scheme", "a16w8", "--no-recovery")
    onnx.checker.check_model(cnn.output, full_check=True)
    assert (verdict["macs_8bit"], verdict["macs_16bit"]) == (0, pytest.approx(1))
    assert constants(cnn.output)["x_zero_point"].dtype == np.uint16
    assert cnn.sqnr(draw(8)) > narrow


def test_a_scheme_from_a_file(cnn, tmp_path):
    scheme = tmp_path / "mine.yaml"
    scheme.write_text("weights: {signed: true, symmetric: true, steps: 31}\nper_channel: false\nlayers: [Conv]\n")
    cnn.quantize("--scheme", scheme, "--no-recovery")
    found = constants(cnn.output)
    assert (np.abs(found["w2_quantized"]).max(), found["w2_scale"].shape) == (31, ())
    assert found["w4"].dtype == np.float32
    scheme.write_text("activations: {bits: 16}\nmax_opset: 17\n")
    assert "opset 21" in cnn.quantize("--scheme", scheme, status=1).stderr


def test_dynamic_needs_no_samples(case, netsmith):
    case.build(MLP, random_weights(MLP_WEIGHTS), [])
    verdict = netsmith("quantize", case.model, "--scheme", "dynamic", "-o", case.output, "--json").json()["verdict"]
    assert verdict["outcome"] == "not verified"
    assert kernels(case.output).count("DynamicQuantizeMatMul") == 2
    assert case.sqnr(draw(4, (1, 7, 32))) > 28


@pytest.mark.parametrize("tokens", ["T", "6"])
def test_matrix_products_with_a_bias_run_as_integer_kernels(case, tokens):
    case.build(MLP.replace(",T,", f",{tokens},"), random_weights(MLP_WEIGHTS), draw(16, (1, 6, 32)))
    case.quantize("--no-recovery")
    assert not FLOAT_KERNELS & set(kernels(case.output))
    assert case.sqnr(draw(4, (1, 6, 32))) > 25


def test_a_layer_pinned_to_float_stays_float_in_onnx_runtime(cnn):
    cnn.quantize("--pin", "second=float", "--no-recovery")
    ran = kernels(cnn.output)
    assert (ran.count("QLinearConv"), ran.count("Conv") + ran.count("FusedConv")) == (2, 1)


def test_a_layer_pinned_to_sixteen_bits(cnn):
    verdict = cnn.verdict("--pin", "second=int16", "--no-recovery")
    assert constants(cnn.output)["w2_quantized"].dtype == np.int16
    assert 0 < verdict["macs_8bit"] < verdict["macs_16bit"]
    assert cnn.sqnr(draw(8)) > 25


@pytest.mark.parametrize("scheme", ["int8", "symmetric"])
def test_equalization_saves_channels_of_unlike_sizes(case, scheme):
    weights = random_weights(CNN_WEIGHTS)
    sizes = np.geomspace(0.02, 20, 16)
    weights["w2"] *= sizes[:, None, None, None]
    weights["b2"] *= sizes
    weights["w3"] /= sizes[None, :, None, None]
    case.build(CNN, weights, draw(40))
    plain = case.quantize("--scheme", scheme, "--no-recovery", status=None).json()["verdict"]
    recovered = case.verdict("--scheme", scheme)
    assert recovered["macs_8bit"] > 0.9
    assert "third" not in recovered["raised_layers"]
    assert recovered["sqnr_db"] > max(28, plain["sqnr_db"] + 8)


def outlier_case(case):
    """The cheap first layer makes one huge channel that nothing reads, and Softsign keeps it from being equalized."""
    graph = """g (float[1,3,H,W] x) => (float[1,16,H,W] y) {
        [fragile] a = Conv(x, w1, b1)
        b = Softsign(a)
        [sturdy] y = Conv<pads=[1,1,1,1]>(b, w2) }"""
    weights = random_weights({"w1": (16, 3, 1, 1), "b1": (16,), "w2": (16, 16, 3, 3)})
    weights["w1"][0] *= 2000
    weights["w2"][:, 0] = 0
    return case.build(graph, weights, draw(24))


@pytest.mark.parametrize("scheme", ["int8", "int8-mixed"])
def test_recovery_raises_only_the_layer_that_needs_it(case, scheme):
    verdict = outlier_case(case).verdict("--scheme", scheme)
    assert verdict["raised_layers"] == ["fragile"]
    assert verdict["macs_8bit"] == pytest.approx(144 / 147)
    assert (verdict["macs_16bit"] > 0) == (scheme == "int8-mixed")
    assert case.sqnr(draw(4)) > 15


def test_a_collapsed_model_is_a_failure_and_is_not_written(case, netsmith, tmp_path):
    result = outlier_case(case).quantize("--no-recovery", status=1)
    assert result.json()["verdict"]["outcome"] == "collapsed"
    assert "collapsed" in result.stderr
    project = tmp_path / "p.netsmith"
    project.write_text(
        "netsmith: 1\nmodel: float.onnx\nsteps:\n  - quantize: {calibration: samples, recovery: false}\n"
    )
    assert "collapsed" in netsmith("build", project, "-o", case.output, status=1).stderr
    assert not case.output.exists()


def test_recovery_and_adaround_reduce_the_error_of_coarse_weights(case, tmp_path):
    graph = "g (float[1,32,H,W] x) => (float[1,16,H,W] y) { y = Conv<pads=[1,1,1,1]>(x, w) }"
    mixing = np.random.default_rng(5).normal(size=(32, 4)).astype(np.float32)
    samples = [np.einsum("ck,nkhw->nchw", mixing, x) + 2 for x in draw(32, (1, 4, 12, 12))]
    case.build(graph, random_weights({"w": (16, 32, 3, 3)}), samples)
    scheme = tmp_path / "coarse.yaml"
    scheme.write_text("weights: {signed: true, symmetric: true, steps: 7}\n")
    plain, corrected, adaptive = (
        case.verdict("--scheme", scheme, *options)["sqnr_db"] for options in (["--no-recovery"], [], ["--adaround"])
    )
    assert plain + 6 < corrected < adaptive


def test_old_opsets_and_batch_normalization(case):
    graph = """g (float[1,3,12,12] x) => (float[1,4,12,12] y) {
        a = Conv(x, w)
        b = BatchNormalization(a, gamma, beta, mean, variance)
        c = Clip<min=0.0, max=6.0>(b)
        y = Conv(c, w2) }"""
    weights = random_weights({"w": (8, 3, 1, 1), "w2": (4, 8, 1, 1), "beta": (8,), "mean": (8,)})
    case.build(graph, weights | {"gamma": np.linspace(1, 4, 8), "variance": np.linspace(0.5, 2, 8)}, draw(16), opset=9)
    case.quantize("--no-recovery")
    assert set(kernels(case.output)) == {"QuantizeLinear", "Transpose", "QLinearConv", "DequantizeLinear"}
    assert case.sqnr(draw(4)) > 25


def test_a_float16_model(netsmith, data, tmp_path):
    output = tmp_path / "out.onnx"
    images = data / "images" / "imagenet" / "calibration"
    model = data / "models" / "squeezenet_fp16.onnx"
    options = ("--processing", "caffe", "--samples", 16, "--no-recovery", "--json")
    verdict = netsmith("quantize", model, "--calibration", images, "-o", output, *options).json()["verdict"]
    assert verdict["answers"] == "classes"
    assert kernels(output).count("QLinearConv") == 26


def test_refusals(cnn, netsmith, tmp_path):
    assert "--calibration" in netsmith("quantize", cnn.model, "-o", cnn.output, status=2).stderr
    assert "a16w8" in cnn.quantize("--scheme", "int9", status=2).stderr
    assert "labelled" in cnn.quantize("--max-drop", 1, status=2).stderr
    assert "nowhere" in cnn.quantize("--pin", "nowhere=float", status=1).stderr
    assert "decodes" in cnn.quantize("--min-agreement", 90, status=1).stderr
    assert not cnn.output.exists()
    cnn.quantize("--no-recovery")
    again = netsmith("quantize", cnn.output, "--calibration", cnn.samples, "-o", tmp_path / "twice.onnx", status=1)
    assert "quantized already" in again.stderr


@pytest.fixture
def shapes(netsmith, sample, tmp_path):
    """Quantizes the sample classifier."""

    def quantize(model, *options, status=0):
        arguments = ("--calibration", sample / "images", "-o", tmp_path / "out.onnx", "--json", *options)
        return netsmith("quantize", model, *arguments, status=status).json()["verdict"]

    return quantize


def test_processing_prepares_images_and_is_not_attached(shapes, sample, tmp_path):
    verdict = shapes(sample / "shapes.onnx", "--processing", "imagenet")
    assert (verdict["outcome"], verdict["answers"], verdict["agreement"]) == ("good", "classes", 1)
    assert onnx.load(tmp_path / "out.onnx").graph.input == onnx.load(sample / "shapes.onnx").graph.input


def test_attached_stages_stay_float(netsmith, shapes, sample, tmp_path):
    whole = tmp_path / "whole.onnx"
    netsmith("attach", sample / "shapes.onnx", "--processing", "imagenet", "-o", whole)
    assert shapes(whole)["agreement"] == 1
    before, after = (
        [
            (node.name, node.op_type)
            for node in onnx.load(path).graph.node
            if node.name.startswith(("before/", "after/"))
        ]
        for path in (whole, tmp_path / "out.onnx")
    )
    assert before
    assert sorted(before) == sorted(after)
    assert not FLOAT_KERNELS & set(kernels(tmp_path / "out.onnx"))


def test_an_accuracy_budget(shapes, sample, tmp_path):
    for image in (sample / "images").iterdir():
        folder = tmp_path / "labelled" / image.stem.split("_")[0]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(image, folder)
    labels = (sample / "labels.txt").read_text().split()
    truth = tmp_path / "truth.csv"
    truth.write_text("".join(f"{p.name},{labels.index(p.parent.name)}\n" for p in tmp_path.glob("labelled/*/*")))
    options = ("--processing", "imagenet", "--validation", tmp_path / "labelled", "--truth", truth, "--max-drop", 1)
    verdict = shapes(sample / "shapes.onnx", *options)
    assert verdict["outcome"] == "good"
    assert verdict["accuracy"]["quantized"] >= verdict["accuracy"]["float"] - 0.01 > 0.8

    scheme = tmp_path / "coarse.yaml"
    scheme.write_text("weights: {signed: true, symmetric: true, steps: 3}\n")
    verdict = shapes(sample / "shapes.onnx", *options, "--scheme", scheme, "--no-recovery", status=1)
    assert verdict["outcome"] in ("missed budget", "collapsed")


def compare(case, *options):
    return case.netsmith("compare", case.model, case.output, "--data", case.samples, "--json", *options).json()


@pytest.mark.parametrize("target", ["cpu", "onnxruntime"])
def test_compare_blames_the_layer_that_causes_the_error(case, target):
    outlier_case(case)
    weights = random_weights({"w1": (16, 3, 1, 1)})
    model = onnx.load(case.model)
    weights["w1"][0] *= 60
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(weights["w1"].astype(np.float32), "w1"))
    onnx.save(model, case.model)
    case.quantize("--no-recovery", "--pin", "sturdy=float")
    layers = {layer["name"]: layer for layer in compare(case, "--target", target)["layers"]}
    assert layers["sturdy"]["accumulated"]["sqnr_db"] < 30
    assert layers["sturdy"]["own"]["sqnr_db"] > 100
    assert layers["fragile"]["own"]["largest_error"] > 0.5


def test_compare_measures_what_onnx_runtime_gives(cnn, tmp_path):
    cnn.quantize()
    result = compare(cnn, "--samples", 40, "--target", "onnxruntime", "--csv", tmp_path / "layers.csv")
    expected, actual = (np.array([run(path, x) for x in draw(40)]).ravel() for path in (cnn.model, cnn.output))
    for error in (result["outputs"][0]["error"], result["layers"][-1]["accumulated"]):
        assert error["sqnr_db"] == pytest.approx(sqnr(expected, actual), abs=0.05)
        assert error["largest_error"] == pytest.approx(np.abs(expected - actual).max(), rel=1e-3)
        assert error["cosine"] == pytest.approx(expected @ actual / np.linalg.norm(expected) / np.linalg.norm(actual))
    # The channels between these are equalized, which is no error.
    assert [layer["operator"] for layer in result["layers"][:2]] == ["Conv+Relu", "Conv+Relu"]
    assert min(layer["accumulated"]["sqnr_db"] for layer in result["layers"]) > 25
    with (tmp_path / "layers.csv").open() as file:
        assert [row["layer"] for row in csv.DictReader(file)] == [layer["name"] for layer in result["layers"]]


FOREIGN_LAYERS = {
    "QOperator": "a_quantized = QLinearConv(x_quantized, step, zero, w, step, zero, step, zero)",
    "QDQ": """read = DequantizeLinear(x_quantized, step, zero)
        weights = DequantizeLinear(w, step, zero)
        a = Conv(read, weights)
        a_quantized = QuantizeLinear(a, step, zero)""",
}


@pytest.mark.parametrize("form", FOREIGN_LAYERS)
def test_compare_reads_the_models_of_other_quantizers(case, form):
    signature = "g (float[1,3,12,12] x) => (float[1,1,12,12] y)"
    weights = {"w": np.reshape([0.5, -0.25, 0.75], (1, 3, 1, 1))}
    case.build(signature + "{ a = Conv(x, w)  y = Neg(a) }", weights, draw(8))
    quantized = f"""<ir_version: 8, opset_import: ["": 17]> {signature}
        <float step = {{0.05}}, uint8 zero = {{128}}, uint8[1,3,1,1] w = {{138, 123, 143}}> {{
        x_quantized = QuantizeLinear(x, step, zero)
        {FOREIGN_LAYERS[form]}
        restored = DequantizeLinear(a_quantized, step, zero)
        y = Neg(restored) }}"""
    onnx.save(parser.parse_model(quantized), case.output)
    conv, negation = compare(case)["layers"]
    assert (conv["tensor"], negation["tensor"]) == ("a", "y")
    assert conv["range"] == pytest.approx([-6.4, 6.35])
    assert conv["own"]["sqnr_db"] == pytest.approx(case.sqnr(draw(8)), abs=0.1)


@pytest.mark.parametrize("name", ["shufflenet_v2_int8", "retinaface_qdq"])
def test_compare_takes_real_quantized_models(netsmith, data, name):
    result = netsmith("compare", data / "models" / f"{name}.onnx", "--reference-target", "cpu", "--json").json()
    assert sum(layer["range"] is not None for layer in result["layers"]) > 40
    assert all(layer["accumulated"]["largest_error"] == 0 and layer["own"] for layer in result["layers"])


def test_compare_two_targets_on_one_model(cnn, netsmith):
    result = netsmith("compare", cnn.model, "--json").json()
    assert (result["first"]["target"], result["second"]["target"]) == ("onnxruntime", "cpu")
    assert len(result["layers"]) == 11
    assert min(layer["accumulated"]["sqnr_db"] for layer in result["layers"]) > 90
