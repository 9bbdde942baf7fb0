"""The stages after the network, on networks that give chosen outputs."""

import numpy as np
import onnx
import pytest
from PIL import Image

from pipelines import attach, corners, grid, identity, noise, save_model, save_processing, softmax, suppress

BOXES = {"fields": {"b": {"outputs": ["boxes"]}, "s": {"outputs": ["scores"]}}, "corners": "b", "score": "s"}


def giving(folder, size=640, opset=17, **outputs):
    """A network that gives these outputs for any image."""
    ports = ", ".join(f"float{list(value.shape)} {name}" for name, value in outputs.items())
    nodes = " ".join(f"{name} = Add(w_{name}, zero)" for name in outputs)
    body = f"m = ReduceMax<keepdims=0>(x) zero = Sub(m, m) {nodes}"
    weights = {f"w_{name}": np.float32(value) for name, value in outputs.items()}
    return save_model(
        folder / "giving.onnx", f"g (float[1,3,{size},{size}] x) => ({ports}) {{ {body} }}", opset, **weights
    )


def detector(*after, before="letterbox"):
    return {"before": [before], "after": [{"decode": BOXES}, *after]}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize("shape", [(1, 3), (1, 3, 1, 1), (3,)])
def test_a_classifier_with_few_classes(netsmith, tmp_path, shape):
    model = giving(tmp_path, 8, logits=np.reshape([1, 3, 2], shape))
    results = attach(netsmith, tmp_path, model, "imagenet")(image=noise(9, 9, 3))
    assert results["classes"].tolist() == [1, 2, 0]
    assert results["scores"] == pytest.approx(softmax(np.float32([3, 2, 1])))


def test_a_softmax_in_the_graph_is_not_repeated(netsmith, tmp_path):
    graph = """g (float[n,8,8,3] image) => (float[n,3] scores) {
        m = ReduceMean<axes=[1,2], keepdims=0>(image) scores = Softmax(m) }"""
    run = attach(netsmith, tmp_path, save_model(tmp_path / "m.onnx", graph), "raw")
    assert run(image=np.full((9, 9, 3), (3, 2, 1), np.uint8))["scores"] == pytest.approx(softmax(np.float32([3, 2, 1])))


@pytest.mark.parametrize(("width", "box"), [(810, [80, 0, 560, 640]), (808, [80, 0, 559, 640])])
def test_letterboxed_boxes_map_back(netsmith, tmp_path, width, box):
    model = giving(tmp_path, boxes=np.array([box, [0, -9, 700, 320]]), scores=np.array([[0.9, 0], [0, 0.8]]))
    results = attach(netsmith, tmp_path, model, detector("nms", "map_back"))(image=noise(1080, width, 3))
    np.testing.assert_allclose(results["boxes"], [[0, 0, width, 1080], [0, 0, width, 540]], atol=1e-3)


def test_neighbours_survive_and_nothing_is_a_valid_result(netsmith, tmp_path):
    boxes = [[500, 500, 550, 550], [560, 500, 610, 550]]
    model = giving(tmp_path, boxes=np.array(boxes), scores=np.array([[0.9], [0.8]]))
    run = attach(netsmith, tmp_path, model, detector({"nms": {"threshold_inputs": True}}, "map_back"))
    feeds = {"image": noise(640, 640, 3), "iou_threshold": np.float32([0.45])}
    assert run(score_threshold=np.float32([0.5]), **feeds)["boxes"].tolist() == boxes
    nothing = run(score_threshold=np.float32([0.95]), **feeds)
    assert {name: value.shape for name, value in nothing.items()} == {"scores": (0,), "classes": (0,), "boxes": (0, 4)}


@pytest.mark.parametrize(("opset", "per_class", "padded"), [(11, True, False), (13, False, False), (17, True, True)])
def test_suppression_matches_numpy(netsmith, tmp_path, opset, per_class, padded):
    random = np.random.default_rng(opset)
    boxes = corners(random.uniform(200, 400, (200, 2)), random.uniform(80, 200, (200, 2)))
    scores = random.random((200, 3))
    nms = {"score": 0.6, "iou": 0.4, "per_class": per_class, "padded": padded, "limit": 150}
    model = giving(tmp_path, opset=opset, boxes=boxes, scores=scores)
    results = attach(netsmith, tmp_path, model, detector({"nms": nms}))(image=noise(9, 9, 3))
    kept = suppress(boxes, scores, 0.6, 0.4, per_class=per_class)
    assert results["classes"].tolist() == scores.argmax(1)[kept].tolist() + [-1] * (150 - len(kept)) * padded
    np.testing.assert_allclose(results["boxes"][: len(kept)], boxes[kept], rtol=1e-6)
    assert results.get("count", [len(kept)])[0] == len(kept)


def test_a_box_may_count_for_several_classes(netsmith, tmp_path):
    model = giving(tmp_path, boxes=np.array([[0, 0, 9, 9]]), scores=np.array([[0.5, 0.1, 0.7]]))
    results = attach(netsmith, tmp_path, model, detector({"nms": {"multi_label": True}}))(image=noise(9, 9, 3))
    assert results["classes"].tolist() == [2, 0]


def assert_detects(netsmith, folder, preset, outputs, boxes, scores, iou):
    results = attach(netsmith, folder, giving(folder, 64, **outputs), preset)(image=noise(64, 64, 3))
    kept = suppress(boxes, scores, 0.25, iou)
    assert len(kept) > 3
    np.testing.assert_allclose(results["boxes"], boxes[kept].clip(0, 64), atol=1e-3)
    np.testing.assert_allclose(results["scores"], scores.max(1)[kept], atol=1e-5)
    assert netsmith("suggest", folder / "giving.onnx", "--json").json()["recipes"].count({"name": preset}) == 1


def test_yolov5_decoded_and_from_its_heads(netsmith, tmp_path):
    anchors = np.reshape([10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326], (3, 3, 2))
    heads = {f"p{s}": np.random.default_rng(s).normal(size=(1, 21, 64 // s, 64 // s)) for s in (8, 16, 32)}
    rows = []
    for stride, head, sizes in zip((8, 16, 32), heads.values(), anchors, strict=True):
        for v, size in zip(sigmoid(head.reshape(3, 7, -1).transpose(0, 2, 1)), sizes, strict=True):
            middle = (v[:, :2] * 2 - 0.5 + grid(64, 64, (stride,))[0]) * stride
            rows.append(np.hstack([middle, (v[:, 2:4] * 2) ** 2 * size, v[:, 4:]]))
    v = np.vstack(rows)
    expected = corners(v[:, :2], v[:, 2:4]), v[:, 4:5] * v[:, 5:], 0.45
    assert_detects(netsmith, tmp_path, "yolov5_heads", heads, *expected)
    assert_detects(netsmith, tmp_path, "yolov5", {"output": v[None]}, *expected)


def test_yolov8_decoded_and_from_its_distance_bins(netsmith, tmp_path):
    heads = {f"p{s}": np.random.default_rng(s).normal(size=(1, 66, 64 // s, 64 // s)) * 3 for s in (8, 16, 32)}
    v = np.hstack([head.reshape(66, -1) for head in heads.values()]).T
    distances = softmax(v[:, :64].reshape(-1, 4, 16)) @ np.arange(16)
    cell, stride = grid(64, 64)
    boxes = np.hstack([cell + 0.5 - distances[:, :2], cell + 0.5 + distances[:, 2:]]) * stride
    scores = sigmoid(v[:, 64:])
    assert_detects(netsmith, tmp_path, "yolov8_heads", heads, boxes, scores, 0.7)
    decoded = np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2], scores])
    assert_detects(netsmith, tmp_path, "yolov8", {"output": decoded.T[None]}, boxes, scores, 0.7)


def test_roles_name_the_outputs_of_a_network_with_its_own_suppression(netsmith, tmp_path):
    model = giving(tmp_path, 64, a=np.array([[[0, 0, 32, 16]]]), b=np.array([[0.5]]), c=np.array([[7]]))
    roles = [
        {"role": {"input": name, "as": role}} for name, role in zip("abc", ("boxes", "scores", "classes"), strict=True)
    ]
    attach(netsmith, tmp_path, model, {"before": ["resize"], "after": [*roles, "map_back"]})
    Image.new("RGB", (128, 32)).save(tmp_path / "wide.png")
    result = netsmith("run", tmp_path / "attached.onnx", tmp_path / "wide.png", "--json").json()["results"][0]
    assert result["detections"] == [{"class": 7, "score": 0.5, "box": [0, 0, 64, 8]}]


def test_a_mask_undoes_the_letterbox(netsmith, tmp_path):
    classes = np.zeros((32, 128), np.uint8)
    classes[:16, 40:] = 1
    classes[16:, :24] = 2
    run = attach(netsmith, tmp_path, identity(tmp_path, "1,3,64,64"), {"before": ["letterbox"], "after": ["mask"]})
    np.testing.assert_array_equal(run(image=np.eye(3, dtype=np.uint8)[classes] * 255)["mask"], classes)


def test_ctc_merges_repeats_and_drops_blanks(netsmith, tmp_path):
    (tmp_path / "alphabet.txt").write_text("a\né\n \n", encoding="utf-8")
    model = giving(tmp_path, 8, steps=np.eye(4)[None, [1, 1, 0, 1, 3, 2, 2, 0]])
    run = attach(netsmith, tmp_path, model, "ctc", "--labels", tmp_path / "alphabet.txt")
    assert run(image=noise(8, 8, 3))["text"].tolist() == [1, 1, 3, 2]
    Image.new("RGB", (8, 8)).save(tmp_path / "line.png")
    assert (
        netsmith("run", tmp_path / "attached.onnx", tmp_path / "line.png", "--json").json()["results"][0]["text"]
        == "aa é"
    )
    (tmp_path / "truth.tsv").write_text("line.png\tab ée\n", encoding="utf-8")
    evaluation = netsmith("evaluate", tmp_path / "attached.onnx", tmp_path, "--truth", tmp_path / "truth.tsv", "--json")
    assert evaluation.json()["metrics"] == {"cer": 0.4, "exact": 0}


@pytest.mark.parametrize(("before", "after"), [(0, 0), (1, 0), (9, 0), (0, 1), (1, 2), (9, 9)])
def test_the_answer_is_the_same_wherever_the_stages_run(netsmith, tmp_path, before, after):
    model = giving(tmp_path, opset=11, boxes=np.array([[80, 0, 320, 640]]), scores=np.array([[0.5]]))
    processing = detector("nms", "map_back", before={"letterbox": {"antialias": before > 0}})
    processing["before"].append({"normalize": {"divide": 255}})
    attach(netsmith, tmp_path, model, processing, "--before-on-host", before, "--after-on-host", after, "--opset", 11)
    operators = {node.op_type for node in onnx.load(tmp_path / "attached.onnx").graph.node}
    assert ("Resize" in operators, "NonMaxSuppression" in operators) == (before == 0, after < 2)
    Image.new("RGB", (810, 1080)).save(tmp_path / "tall.png")
    arguments = ("run", tmp_path / "attached.onnx", tmp_path / "tall.png", "--json")
    assert netsmith(*arguments).json()["results"][0]["detections"][0]["box"] == pytest.approx(
        [0, 0, 405, 1080], abs=1e-3
    )
    assert netsmith(*arguments, "--score", 0.6).json()["results"][0]["detections"] == []


def test_attaching_again_replaces_the_stages(netsmith, tmp_path):
    model = giving(tmp_path, boxes=np.array([[0, 0, 320, 320]]), scores=np.array([[0.5]]))
    attach(netsmith, tmp_path, model, detector({"nms": {"threshold_inputs": True}}, "map_back"))
    run = attach(netsmith, tmp_path, tmp_path / "attached.onnx", detector("nms", "map_back", before="resize"))
    assert run(image=noise(10, 20, 3))["boxes"].tolist() == [[0, 0, 10, 5]]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"corners": "b[0:5]"}, "0:5"),
        ({"corners": "b +"}, "character 4"),
        ({"corners": "b * cell"}, "'cell' is not one of"),
        ({"corners": "b[0:3] + b[0:2]"}, "3 channels meet 2"),
        ({"corners": "b[0:2]"}, "must have 4 channels"),
        ({"corners": "(" * 100}, "too deeply"),
        ({"strides": [8]}, "6400 were expected"),
    ],
)
def test_decoding_explains_what_is_wrong(netsmith, tmp_path, change, words):
    model = giving(tmp_path, boxes=np.zeros((5, 4)), scores=np.zeros((5, 2)))
    processing = save_processing(tmp_path, {"before": ["resize"], "after": [{"decode": BOXES | change}]})
    assert words in netsmith("attach", model, "--processing", processing, "-o", tmp_path / "x.onnx", status=1).stderr
