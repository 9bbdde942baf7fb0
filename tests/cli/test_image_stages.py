"""The stages before the network, in stock ONNX Runtime, against Pillow, OpenCV and NumPy."""

import cv2
import numpy as np
import onnx
import pytest
from PIL import Image

from pipelines import MEAN, STD, attach, identity, imagenet, noise, photo, planar, save_model, save_processing, stock

CHECKERBOARD = np.repeat((np.indices((480, 640)).sum(0) % 2 * 255).astype(np.uint8)[..., None], 3, 2)
PILLOW = {
    "nearest": Image.Resampling.NEAREST,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
}
OPENCV = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}


def refusal(netsmith, folder, model, processing, *options):
    output = folder / "refused.onnx"
    result = netsmith(
        "attach", model, "--processing", save_processing(folder, processing), "-o", output, *options, status=1
    )
    assert not output.exists()
    return result.stderr


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("name", PILLOW)
def test_each_filter_matches_the_library_it_names(netsmith, tmp_path, name, antialias):
    stages = [{"resize": {"filter": name, "antialias": antialias}}]
    run = attach(netsmith, tmp_path, identity(tmp_path, "1,3,224,224"), {"before": stages})
    for pixels in (CHECKERBOARD, noise(97, 131, 3), noise(333, 101, 3)):
        if antialias:
            expected = np.asarray(Image.fromarray(pixels).resize((224, 224), PILLOW[name]))
        else:
            expected = cv2.resize(pixels, (224, 224), interpolation=OPENCV[name])
        error = np.abs(run(image=pixels)["y"] - planar(expected))
        if name == "nearest":  # a sample that lies exactly between two pixels may go to either
            rows, columns = ((2 * np.arange(224) + antialias) * side % 448 != 0 for side in pixels.shape[:2])
            assert error[0][:, rows][..., columns].max() == 0
        else:
            assert error.max() <= 2


@pytest.mark.parametrize("opset", [11, 13, 18])
@pytest.mark.parametrize(
    ("stage", "shape"),
    [
        ({"resize": {"mode": "short_side", "size": 50}}, (50, 82)),
        ({"resize": {"mode": "long_side", "size": 50}}, (30, 50)),
        ({"resize": {"mode": "height", "size": 32, "rounding": "nearest"}}, (32, 53)),
        ({"resize": {"mode": "fit", "width": 300, "height": 122}}, (122, 202)),
        ({"pad": {"multiple": 32}}, (64, 128)),
    ],
)
def test_sizes_follow_the_image(netsmith, tmp_path, stage, shape, opset):
    run = attach(netsmith, tmp_path, identity(tmp_path, opset=opset), {"before": [stage]})
    assert onnx.load(tmp_path / "attached.onnx").opset_import[0].version == opset
    assert run(image=noise(61, 101, 3))["y"].shape[2:] == shape


def test_imagenet_scales_to_the_model(netsmith, tmp_path, sample):
    run = attach(netsmith, tmp_path, sample / "shapes.onnx", "imagenet")
    network = stock(sample / "shapes.onnx")
    for path in sorted((sample / "images").iterdir())[::4]:
        logits = network(input=imagenet(photo(path), 110, 96))["logits"][0]
        results = run(image=photo(path))
        assert list(results) == ["scores", "classes"]
        assert results["classes"][0] == logits.argmax()
        assert results["scores"] == pytest.approx(np.sort(np.exp(logits) / np.exp(logits).sum())[:-6:-1], abs=0.02)


@pytest.mark.parametrize("order", ["rgb", "bgr"])
def test_pure_red_is_the_same_in_a_run_and_in_the_export(netsmith, tmp_path, order):
    red = np.full((30, 40, 3), (255, 0, 0), np.uint8)
    Image.fromarray(red).save(tmp_path / "red.png")
    processing = {
        "before": ["resize", {"color": {"to": order}}, {"normalize": {"mean": [10, 20, 30], "std": [1, 2, 4]}}]
    }
    model = identity(tmp_path, "1,3,8,8")
    expected = planar(np.full((8, 8, 3), (245, -10, -7.5) if order == "rgb" else (-10, -10, 56.25)))
    np.testing.assert_array_equal(attach(netsmith, tmp_path, model, processing)(image=red)["y"], expected)
    netsmith("run", model, tmp_path / "red.png", "--processing", tmp_path / "processing.yaml", "--save", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), expected)


def test_letterbox_fills_each_channel_in_the_order_it_has_there(netsmith, tmp_path):
    stages = [{"color": {"to": "bgr"}}, {"letterbox": {"fill": [1, 2, 3]}}]
    pixels = noise(5, 8, 3)
    expected = np.full((8, 8, 3), (1, 2, 3))
    expected[1:6] = pixels[..., ::-1]
    run = attach(netsmith, tmp_path, identity(tmp_path, "1,8,8,3", "uint8"), {"before": stages})
    np.testing.assert_array_equal(run(image=pixels)["y"][0], expected)


def test_a_crop_pads_an_image_that_is_too_small(netsmith, tmp_path):
    pixels = noise(4, 12, 3)
    run = attach(netsmith, tmp_path, identity(tmp_path, "3,8,8", "float16"), {"before": ["crop"]})
    np.testing.assert_array_equal(run(image=pixels)["y"], planar(np.pad(pixels[:, 2:10], ((2, 2), (0, 0), (0, 0))))[0])


@pytest.mark.parametrize(("space", "mode"), [("gray", "L"), ("ycbcr", "YCbCr")])
def test_colour_spaces_match_pillow(netsmith, tmp_path, space, mode):
    pixels = noise(9, 7, 3)
    expected = np.atleast_3d(Image.fromarray(pixels).convert(mode))
    model = identity(tmp_path, f"1,{expected.shape[2]},h,w")
    result = attach(netsmith, tmp_path, model, {"before": [{"color": {"to": space}}]})(image=pixels)["y"]
    assert np.abs(result - planar(expected)).max() <= 1


@pytest.mark.parametrize(
    ("name", "shape", "code"),
    [
        ("bgr", (6, 8, 3), cv2.COLOR_BGR2RGB),
        ("rgba", (6, 8, 4), cv2.COLOR_RGBA2RGB),
        ("gray", (6, 8), cv2.COLOR_GRAY2RGB),
        ("nv12", (9, 8), cv2.COLOR_YUV2RGB_NV12),
        ("yuyv", (6, 8, 2), cv2.COLOR_YUV2RGB_YUYV),
    ],
)
def test_image_formats_match_opencv(netsmith, tmp_path, name, shape, code):
    frame = noise(*shape).clip(16, 235)
    run = attach(netsmith, tmp_path, identity(tmp_path), {"before": ["tensor"]}, "--image-format", name)
    assert np.abs(run(image=frame)["y"] - planar(cv2.cvtColor(frame, code))).max() <= 1
    Image.new("RGB", (8, 6), (90, 90, 90) if name == "gray" else (200, 90, 30)).save(tmp_path / "flat.png")
    netsmith("run", tmp_path / "attached.onnx", tmp_path / "flat.png", "--save", tmp_path)
    assert np.abs(np.load(tmp_path / "output_0.npy") - planar(photo(tmp_path / "flat.png"))).max() <= 2


def test_full_range_bt709(netsmith, tmp_path):
    processing = {"image": {"format": "yuyv", "matrix": "bt709", "range": "full"}, "before": ["tensor"]}
    result = attach(netsmith, tmp_path, identity(tmp_path), processing)(image=np.uint8([[[100, 148], [100, 168]]]))
    expected = [100 + 1.5748 * 40, 100 - 0.1873 * 20 - 0.4681 * 40, 100 + 1.8556 * 20]
    assert result["y"][0, :, 0, 0] == pytest.approx(expected, abs=0.5)


def test_sixteen_bits_keep_their_depth(netsmith, tmp_path):
    deep = np.arange(1000, 1048, dtype=np.uint16).reshape(6, 8)
    Image.fromarray(deep).save(tmp_path / "deep.png")
    attach(netsmith, tmp_path, identity(tmp_path, "1,1,6,8"), {"image": {"format": "gray16"}, "before": ["resize"]})
    netsmith("run", tmp_path / "attached.onnx", tmp_path / "deep.png", "--save", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy")[0, 0], deep)


@pytest.mark.parametrize(("pad", "left"), [(0, []), (1, ["Sub"])])
def test_folding_is_exact(netsmith, tmp_path, pad, left):
    graph = f"g (float[1,3,8,8] x) => (float[1,4,?,?] y) {{ y = Conv<pads=[{pad},{pad},{pad},{pad}]>(x, w) }}"
    model = save_model(tmp_path / "conv.onnx", graph, w=np.float32(noise(4, 3, 3, 3)) / 128 - 1)
    normalize = {"divide": 255, "mean": MEAN.tolist(), "std": STD.tolist(), "fold": True}
    pixels = noise(8, 8, 3)
    result = attach(netsmith, tmp_path, model, {"before": ["resize", {"normalize": normalize}]})(image=pixels)["y"]
    np.testing.assert_allclose(result, stock(model)(x=planar((pixels / 255 - MEAN) / STD))["y"], atol=1e-4)
    nodes = onnx.load(tmp_path / "attached.onnx").graph.node
    assert [node.op_type for node in nodes if node.op_type in ("Sub", "Mul")] == left


def test_a_stage_may_be_any_graph(netsmith, tmp_path):
    invert = "invert (float[1,3,h,w] a) => (float[1,3,h,w] b) { c = Constant<value_float=255.0>() b = Sub(c, a) }"
    total = save_model(
        tmp_path / "sum.onnx", "g (float[1,3,h,w] a) => (float total) { total = ReduceSum<keepdims=0>(a) }", 11
    )
    processing = {"before": [{"onnx": {"text": invert}}], "after": [{"onnx": {"file": total.name}}]}
    pixels = noise(5, 6, 3)
    assert attach(netsmith, tmp_path, identity(tmp_path), processing)(image=pixels) == {"total": (255 - pixels).sum()}


def test_a_fixed_image_size_leaves_no_size_arithmetic(netsmith, tmp_path, sample):
    run = attach(netsmith, tmp_path, sample / "shapes.onnx", "imagenet", "--image-size", "200x150")
    assert run(image=noise(150, 200, 3))["scores"].shape == (5,)
    assert not {"Shape", "Div"} & {node.op_type for node in onnx.load(tmp_path / "attached.onnx").graph.node}


def test_inputs_are_bound_to_images_files_constants_and_state(netsmith, tmp_path):
    graph = """g (float[1,3,2,2] a, float[1,3,2,2] b, float[1] gain, float[1] bias, float[1] seen)
        => (float[1,3,2,2] y, float[1] next) {
        d = Sub(a, b) e = Mul(d, gain) f = Add(e, bias) y = Add(f, seen) next = Add(seen, gain) }"""
    model = save_model(tmp_path / "pair.onnx", graph)
    np.save(tmp_path / "bias.npy", np.float32([0.5]))
    inputs = {
        "a": {"image": {"name": "left"}, "before": ["resize"]},
        "b": {"image": {"name": "right"}, "before": ["resize"]},
        "gain": {"constant": [2]},
        "bias": {"file": "bias.npy"},
        "seen": {"state": "next"},
    }
    for side, value in (("left", 30), ("right", 10)):
        (tmp_path / "pairs" / side).mkdir(parents=True)
        for name in ("1.png", "2.png"):
            Image.new("L", (4, 4), value).save(tmp_path / "pairs" / side / name)
    attach(netsmith, tmp_path, model, {"inputs": inputs})
    for arguments in ([tmp_path / "attached.onnx"], [model, "--processing", tmp_path / "processing.yaml"]):
        netsmith("run", arguments[0], tmp_path / "pairs", *arguments[1:], "--save", tmp_path / "out")
        found = [np.load(tmp_path / "out" / "left" / name / "output_0.npy").flat[0] for name in ("1.png", "2.png")]
        assert found == [40.5, 42.5]


@pytest.mark.parametrize(
    ("processing", "options", "words"),
    [
        ({"before": [{"resize": {"mode": "short_side"}}]}, [], ["crop", "pad", "stretch"]),
        ({"before": [{"resize": {"width": 9, "height": 9}}]}, [], ["9×9", "8×8"]),
        ({"before": ["resize", {"color": {"to": "gray"}}]}, [], ["1 channels", "takes 3"]),
        ({"before": ["resize", {"normalize": {"mean": [1, 2]}}]}, [], ["Stage 2", "'mean' has 2"]),
        ({"before": ["resize", {"normalize": {"std": [0]}}]}, [], ["not 0"]),
        ({"before": [{"resize": {"fliter": "nearest"}}]}, [], ["fliter"]),
        ({"before": [{"resize": {"antialias": True}}]}, ["--opset", "13"], ["resize", "opset 18"]),
        ("imagenet", [], ["softmax"]),
        ("imgnet", [], ["neither a preset nor a file", "imagenet"]),
    ],
)
def test_mismatches_are_refused(netsmith, tmp_path, processing, options, words):
    message = refusal(netsmith, tmp_path, identity(tmp_path, "1,3,8,8"), processing, *options)
    assert all(word in message for word in words), message


def test_the_number_of_labels_must_be_that_of_the_classes(netsmith, tmp_path, sample):
    (tmp_path / "labels.txt").write_text("a\nb\n", encoding="utf-8")
    message = refusal(netsmith, tmp_path, sample / "shapes.onnx", "imagenet", "--labels", tmp_path / "labels.txt")
    assert "2 labels" in message
    assert "8 classes" in message
