"""Loading and saving, against ONNX's own Python package."""

import resource
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper


def model_of(nodes, inputs, outputs, weights=(), opset=17, ir_version=8, **more):
    graph = helper.make_graph(nodes, "g", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=ir_version, **more)


def floats(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def two_layers():
    rng = np.random.default_rng(0)
    weights = [numpy_helper.from_array(rng.standard_normal((64, 64), np.float32), name) for name in "vw"]
    weights.append(numpy_helper.from_array(np.ones(64, np.float32), "b"))
    nodes = [helper.make_node("MatMul", ["x", "v"], ["t"]), helper.make_node("Gemm", ["t", "w", "b"], ["y"])]
    return model_of(nodes, [floats("x", 1, 64)], [floats("y", 1, 64)], weights)


def save_external(model, path, location="weights.bin"):
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)


def weights_of(path):
    return {tensor.name: numpy_helper.to_array(tensor).tobytes() for tensor in onnx.load(path).graph.initializer}


def listing(folder):
    return {path.name: path.stat().st_size for path in folder.iterdir()}


def resaved(netsmith, model, folder):
    onnx.save(model, folder / "in.onnx")
    netsmith("convert", folder / "in.onnx", "-o", folder / "out.onnx")
    return onnx.load(folder / "out.onnx")


def test_real_models_survive_a_save(netsmith, data, tmp_path):
    for path in sorted((data / "models").glob("*.onnx")):
        netsmith("convert", path, "-o", tmp_path / "out.onnx")
        before, after = onnx.load(path), onnx.load(tmp_path / "out.onnx")
        for model in (before, after):
            model.graph.node.sort(key=lambda node: list(node.output))
        assert before == after, path.name


@pytest.mark.parametrize("count", [6, 6000])
@pytest.mark.parametrize("raw", [True, False])
def test_every_data_type_survives_a_save(netsmith, tmp_path, count, raw):
    weights = [helper.make_tensor("text", TensorProto.STRING, [count], [b"caf\xc3\xa9"] * count)]
    for kind in sorted(set(helper.get_all_tensor_dtypes()) - {TensorProto.STRING}):
        values = (np.arange(count) % 2 + (kind == TensorProto.FLOAT8E8M0)).astype(helper.tensor_dtype_to_np_dtype(kind))
        name = f"w{kind}"
        weights.append(
            numpy_helper.from_array(values, name) if raw else helper.make_tensor(name, kind, [count], values)
        )
    outputs = [helper.make_tensor_value_info(weight.name, weight.data_type, [count]) for weight in weights]
    model = model_of([], [], outputs, weights, opset=25, ir_version=13)
    assert resaved(netsmith, model, tmp_path) == model
    assert netsmith("inspect", tmp_path / "out.onnx", "--json").json()["problems"] == []


def test_rare_fields_survive_a_save(netsmith, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 20, "local" : 1, "acme" : 3], model_version: 7, domain: "org.example">
        g (float[n,2] x, bool c, seq(map(int64, float)) table) => (float[n,2] y) {
            a = local.Scale<by = 2.0>(x)
            b = acme.Mystery<note = "hi", kinds = ["p", "q"]>(a, , table)
            d = NotInOnnx(b)
            y = If(c) <then_branch = t () => (float[n,2] u) { u = Add(d, sparse) },
                       else_branch = e () => (float[n,2] v) <float[2] k = {1, 2}> { v = Mul(x, k) }> }
        <domain: "local", opset_import: ["" : 20], doc_string: "Scales.">
        Scale <by, unused: int = 3> (p) => (q) { k = Constant<value_float: float = @by>() q = Mul(p, k) }""")
    graph = model.graph
    values, indices = numpy_helper.from_array(np.float32([5]), "sparse"), numpy_helper.from_array(np.int64([1]))
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2]))
    large = numpy_helper.from_array(np.arange(900, dtype=np.float32), "large")
    large.doc_string = "A weight."
    graph.node[1].attribute.append(helper.make_attribute("tensors", [large, large], doc_string="Two."))
    graph.node[3].attribute[0].g.initializer.append(large)
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    graph.value_info.extend([floats("nowhere", -1), floats("b", "n", 2), floats("a", None, 2)])
    graph.quantization_annotation.add(tensor_name="a")
    model.training_info.add().algorithm.initializer.append(large)
    for part in (model, graph, graph.node[0], graph.input[0], model.functions[0]):
        part.doc_string = "Doc."
        helper.set_metadata_props(part, {"key": "value"})
    graph.node[0].MergeFromString(b"\xf8\x7f\x2a")  # A field of some later ONNX.
    assert resaved(netsmith, model, tmp_path) == model


def test_unnamed_and_doubly_named_nodes_stay_apart(netsmith, tmp_path):
    nodes = [
        helper.make_node(op, [a], [b], name)
        for op, a, b, name in [
            ("Relu", "x", "p", "twin"),
            ("Neg", "p", "q", "twin"),
            ("Exp", "q", "r", None),
            ("Neg", "r", "y", None),
        ]
    ]
    model = model_of(nodes, [floats("x", 2)], [floats("y", 2)])
    assert resaved(netsmith, model, tmp_path) == model
    netsmith("convert", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--rename", "y=z")
    (z,) = onnxruntime.InferenceSession(tmp_path / "out.onnx").run(["z"], {"x": np.float32([-1, 1])})
    np.testing.assert_allclose(z, -np.exp([0, -1]), rtol=1e-6)


def test_initializers_listed_as_inputs_do_not_show(netsmith, tmp_path):
    model = two_layers()
    model.ir_version, model.opset_import[0].version = 3, 8
    model.graph.input.extend(floats(weight.name, *weight.dims) for weight in model.graph.initializer)
    onnx.checker.check_model(resaved(netsmith, model, tmp_path), full_check=True)
    report = netsmith("inspect", tmp_path / "out.onnx", "--json").json()
    assert report["inputs"] == [{"name": "x", "type": "float32", "shape": [1, 64]}]
    assert (report["nodes"], report["operators"]) == (2, {"MatMul": 1, "Gemm": 1})
    assert (report["parameters"], report["macs"]) == (2 * 64 * 64 + 64, 2 * 64 * 64)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS"),
        (b"PK\x03\x04\x00\x00\x08\x08" + bytes(60), "PyTorch"),
        (b"\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19.", "PyTorch"),
        (b"\x1c\x00\x00\x00TFL3" + bytes(60), "TFLite"),
        (b"", "empty"),
        (two_layers().SerializeToString()[:20000], "truncated"),
    ],
    ids=["lfs", "zip", "pickle", "tflite", "empty", "truncated"],
)
def test_other_files_are_named_for_what_they_are(netsmith, tmp_path, content, cause):
    (tmp_path / "m.onnx").write_bytes(content)
    assert cause in netsmith("inspect", tmp_path / "m.onnx", status=1).stderr.replace(str(tmp_path), "")


def test_a_model_without_its_weights_file_opens_but_does_not_save(netsmith, tmp_path):
    save_external(two_layers(), tmp_path / "m.onnx")
    (tmp_path / "weights.bin").unlink()
    (problem,) = netsmith("inspect", tmp_path / "m.onnx", "--json").json()["problems"]
    assert "'weights.bin' is missing" in problem["message"]
    assert (
        "'weights.bin' is missing"
        in netsmith("convert", tmp_path / "m.onnx", "-o", tmp_path / "o.onnx", status=1).stderr
    )
    assert list(listing(tmp_path)) == ["m.onnx"]


@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_weights_may_not_come_from_outside_the_folder(netsmith, tmp_path, way):
    path = tmp_path / "model" / "m.onnx"
    save_external(two_layers(), path)
    secret = (path.parent / "weights.bin").rename(tmp_path / "secret.bin")
    (path.parent / "link.bin").symlink_to(secret)
    model = onnx.load(path, load_external_data=False)
    for weight in model.graph.initializer:
        weight.external_data[0].value = {"parent": "../secret.bin", "absolute": str(secret), "link": "link.bin"}[way]
    path.write_bytes(model.SerializeToString())
    assert "outside the model's folder" in netsmith("convert", path, "-o", tmp_path / "o.onnx", status=1).stderr
    assert not (tmp_path / "o.onnx").exists()


def test_external_weights_saved_over_themselves_stay_as_they_are(netsmith, tmp_path):
    path = tmp_path / "m.onnx"
    save_external(two_layers(), path)
    sizes, weights = listing(tmp_path), weights_of(path)
    for _ in range(3):
        netsmith("convert", path, "-o", path)
        assert (listing(tmp_path), weights_of(path)) == (sizes, weights)


def test_a_copy_owns_its_weights_and_only_those_are_deleted(netsmith, tmp_path):
    source, copy = tmp_path / "m.onnx", tmp_path / "copy.onnx"
    save_external(two_layers(), source)
    weights = weights_of(source)
    for _ in range(3):
        netsmith("convert", source, "-o", copy)
    assert len(listing(tmp_path)) == 4
    netsmith("convert", copy, "-o", source)
    assert (tmp_path / "weights.bin").exists()
    copy.unlink()
    assert weights_of(source) == weights
    onnxruntime.InferenceSession(source)


def test_a_failed_write_leaves_the_old_model_whole(netsmith, tmp_path):
    save_external(two_layers(), tmp_path / "source" / "m.onnx")
    old = tmp_path / "out" / "m.onnx"
    save_external(two_layers(), old)
    before = listing(old.parent), weights_of(old)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    result = netsmith("convert", tmp_path / "source" / "m.onnx", "-o", old, status=1, preexec_fn=fill_disk)
    assert "Cannot write" in result.stderr
    assert (listing(old.parent), weights_of(old)) == before


def peak_megabytes(*command):
    """Through a small process, since a child starts with its parent's peak."""
    script = """import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, usage.ru_maxrss)"""
    lines = subprocess.check_output([sys.executable, "-c", script, *command], text=True).splitlines()
    status, kilobytes = map(int, lines[-1].split())
    assert status == 0
    return kilobytes / 1000


def test_three_gibibytes_open_simplify_and_save_in_little_memory(program, netsmith, tmp_path):
    side, size = 16384, 1 << 30
    weights, nodes = [], []
    with (tmp_path / "big.bin").open("wb") as file:
        for i in range(3):
            for offset in (i * size, (i + 1) * size - 4):
                file.seek(offset)
                file.write(np.float32(i + 1).tobytes())
            weight = TensorProto(
                name=f"w{i}", data_type=TensorProto.FLOAT, dims=[side, side], data_location=TensorProto.EXTERNAL
            )
            for key, value in {"location": "big.bin", "offset": i * size, "length": size}.items():
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"t{i}", f"w{i}"], [f"t{i + 1}"]))
    model = model_of(nodes, [floats("t0", 1, side)], [floats("t3", 1, side)], weights)
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())

    assert netsmith("inspect", tmp_path / "m.onnx", "--json").json()["macs"] == 3 * side * side
    assert (
        peak_megabytes(
            program, "convert", tmp_path / "m.onnx", "-o", tmp_path / "out" / "m.onnx", "--simplify", "--no-verify"
        )
        < 200
    )
    for i, weight in enumerate(onnx.load(tmp_path / "out" / "m.onnx", load_external_data=False).graph.initializer):
        place = onnx.external_data_helper.ExternalDataInfo(weight)
        path = tmp_path / "out" / place.location
        assert np.fromfile(path, np.float32, 2, offset=place.offset + place.length - 8).tolist() == [0, i + 1]
    path.unlink()


def test_deep_nesting_is_refused(netsmith, tmp_path):
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y0"])], "g", [], [floats("y0", 1)])
    for depth in range(1, 32):
        node = helper.make_node("If", ["c"], [f"y{depth}"], then_branch=graph)
        graph = helper.make_graph([node], "g", [], [floats(f"y{depth}", 1)])
    (tmp_path / "m.onnx").write_bytes(helper.make_model(graph).SerializeToString())
    assert "nested more than 30 deep" in netsmith("inspect", tmp_path / "m.onnx", status=1).stderr


def test_misuse_exits_with_two(netsmith, sample, tmp_path):
    model = sample / "shapes.onnx"
    for arguments in (
        [],
        ["nonsense"],
        ["convert", model],
        ["convert", model, "-o", tmp_path / "o", "--shape", "x=1y2"],
    ):
        assert netsmith(*arguments, status=2).stdout == ""
