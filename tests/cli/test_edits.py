"""Edits, projects and diffs through the command line."""

import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

TEXT = """<ir_version: 8, opset_import: ["" : 17]>
g (float[n,2] x) => (float[n,2] y) <float[2] w = {10, 20}> {
    [act] a = Relu(x) [shift] b = Add(a, w) [flip] y = Neg(b) }"""

PROJECT = """netsmith: 1
model: model.onnx
output: out/result.onnx
steps:
  - bypass: {node: act}
  - rename-tensors:
      names:
        - {tensor: y, to: scores}
"""


@pytest.fixture
def model(tmp_path):
    onnx.save(onnx.parser.parse_model(TEXT), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def run(path, **feeds):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    values = session.run(None, {name: np.float32(value) for name, value in feeds.items()})
    return {output.name: value.tolist() for output, value in zip(session.get_outputs(), values, strict=True)}


def test_cut_shape_and_rename_together(netsmith, model, tmp_path):
    out = tmp_path / "o.onnx"
    netsmith(
        "convert",
        model,
        "-o",
        out,
        "--shape",
        "x=1x2",
        "--inputs",
        "a",
        "--outputs",
        "b,y",
        "--rename",
        "b=y",
        "--rename",
        "y=b",
    )
    assert run(out, a=[[-1, 1]]) == {"y": [[9, 21]], "b": [[-9, -21]]}
    assert netsmith("inspect", out, "--json").json()["inputs"][0]["shape"] == [1, 2]


def test_a_new_batch_size_reaches_the_reshapes(netsmith, tmp_path):
    text = """<ir_version: 8, opset_import: ["" : 17]>
    g (float[1,2,2] x) => (float[1,4] y) <int64[2] flat = {1, -1}> { r = Reshape(x, flat) y = Neg(r) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    netsmith("convert", tmp_path / "m.onnx", "-o", tmp_path / "o.onnx", "--shape", "x=2x2x2")
    assert run(tmp_path / "o.onnx", x=np.arange(8).reshape(2, 2, 2)) == {"y": [[0, -1, -2, -3], [-4, -5, -6, -7]]}


def test_a_graph_too_large_to_run_on_export_says_so(netsmith, tmp_path):
    nodes = " ".join(f"t{i + 1} = Neg(t{i})" for i in range(20_001))
    text = f'<ir_version: 8, opset_import: ["" : 17]> g (float[2] t0) => (float[2] t20001) {{ {nodes} }}'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    result = netsmith("convert", tmp_path / "m.onnx", "-o", tmp_path / "o.onnx", "--rename", "t0=x", "--json").json()
    assert [check["kind"] for check in result["checks"]] == ["verified", "not verified"]


def test_a_cut_detector_gives_the_tensors_that_it_had_inside(netsmith, data, tmp_path):
    source = data / "models" / "yolox_nano.onnx"
    heads = list([node for node in onnx.load(source).graph.node if node.op_type == "Concat"][-1].input)
    netsmith("convert", source, "-o", tmp_path / "ours.onnx", "--outputs", ",".join(heads))
    onnx.utils.extract_model(source, tmp_path / "theirs.onnx", ["images"], heads)
    image = np.random.default_rng(0).uniform(0, 255, (1, 3, 416, 416))
    assert run(tmp_path / "ours.onnx", images=image) == run(tmp_path / "theirs.onnx", images=image)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        (["--outputs", "nope"], "no tensor 'nope'"),
        (["--rename", "a=b"], "named 'b' already"),
        (["--shape", "x=1x3"], "Add 'shift'"),
    ],
)
def test_an_edit_that_cannot_work_writes_nothing(netsmith, model, tmp_path, option, cause):
    assert cause in netsmith("convert", model, "-o", tmp_path / "o.onnx", *option, status=1).stderr
    assert not (tmp_path / "o.onnx").exists()


@pytest.mark.parametrize(
    "text",
    [PROJECT, "\ufeff" + PROJECT.replace("\n", "\r\n\r\n").replace("out/", "out\\").replace("bypass", "Bypass")],
    ids=["plain", "windows"],
)
def test_a_project_replays_on_a_retrained_model(netsmith, model, tmp_path, text):
    project = tmp_path / "p.netsmith"
    project.write_bytes(text.encode())
    netsmith("build", project)
    assert run(tmp_path / "out" / "result.onnx", x=[[-1, 1]]) == {"scores": [[-9, -21]]}

    onnx.save(onnx.parser.parse_model(TEXT.replace("10, 20", "1, 2")), tmp_path / "retrained.onnx")
    netsmith("build", project, "--model", tmp_path / "retrained.onnx")
    assert run(tmp_path / "out" / "result.onnx", x=[[-1, 1]]) == {"scores": [[0, -3]]}

    onnx.save(onnx.parser.parse_model(TEXT.replace(" y", " z")), tmp_path / "other.onnx")
    assert "Step 2 (rename-tensors" in netsmith("build", project, "--model", tmp_path / "other.onnx", status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("netsmith: 1", "netsmith: 2", "format 2"),
        ("output:", "outptu:", "Line 3, 'outptu'"),
        ("bypass", "bypas", "'bypas' is none of"),
        ("{node: act}", "{node: act", "not valid YAML"),
        ("out/result.onnx", "model.onnx", "one of its sources"),
    ],
)
def test_a_faulty_project_says_what_is_wrong(netsmith, model, tmp_path, old, new, cause):
    before = model.read_bytes()
    (tmp_path / "p.netsmith").write_text(PROJECT.replace(old, new))
    assert cause in netsmith("build", tmp_path / "p.netsmith", status=1).stderr
    assert model.read_bytes() == before


def test_a_project_replaces_nothing_outside_its_folder(netsmith, model, tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    shutil.copy(model, folder)
    (folder / "p.netsmith").write_text(PROJECT.replace("out/result.onnx", "../notes.txt"))
    (tmp_path / "notes.txt").write_text("mine")
    assert "outside its folder" in netsmith("build", folder / "p.netsmith", status=1).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_diff_finds_one_changed_weight_under_other_names(netsmith, sample, tmp_path):
    other = onnx.compose.add_prefix(onnx.load(sample / "shapes.onnx"), "v2/", rename_inputs=False, rename_outputs=False)
    onnx.save(other, tmp_path / "renamed.onnx")
    assert netsmith("diff", sample / "shapes.onnx", tmp_path / "renamed.onnx", "--json").json()["identical"]

    conv = [node for node in other.graph.node if node.op_type == "Conv"][2]
    weight = next(tensor for tensor in other.graph.initializer if tensor.name == conv.input[1])
    values = numpy_helper.to_array(weight).copy()
    values.flat[-1] += 0.25
    weight.CopyFrom(numpy_helper.from_array(values, weight.name))
    onnx.save(other, tmp_path / "changed.onnx")
    diff = netsmith("diff", sample / "shapes.onnx", tmp_path / "changed.onnx", "--json").json()
    assert (diff["added"], diff["removed"], [node["name"] for node in diff["changed"]]) == ([], [], [conv.name])
    assert f"1 of {values.size} values differ, by up to 0.25" in diff["changed"][0]["details"][0]
