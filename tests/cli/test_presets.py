"""Real models as end-to-end files in stock ONNX Runtime, against independent pipelines on real photos."""

import cv2
import numpy as np
import pytest
from PIL import Image

from pipelines import attach, centre, corners, grid, imagenet, photo, planar, short_side, softmax, stock, suppress


@pytest.fixture
def case(netsmith, tmp_path, data):
    """Gives the end-to-end model and the bare network, and checks that the preset is suggested for it."""

    def prepare(name, preset):
        model = data / "models" / f"{name}.onnx"
        assert {"name": preset} in netsmith("suggest", model, "--json").json()["recipes"]
        return attach(netsmith, tmp_path, model, preset), stock(model)

    return prepare


@pytest.fixture
def photos(data):
    return [photo(data / "images" / "photos" / name) for name in ("astronaut.png", "chelsea.png", "coffee.png")]


@pytest.fixture
def portraits(photos):
    return [photos[0], np.ascontiguousarray(photos[0][:384]), np.ascontiguousarray(photos[0][:, 64:384])]


def top_left(pixels, side, fill):
    ratio = side / max(pixels.shape[:2])
    resized = cv2.resize(pixels, (int(pixels.shape[1] * ratio + 1e-9), int(pixels.shape[0] * ratio + 1e-9)))
    padded = np.full((side, side, 3), fill, np.uint8)
    padded[: resized.shape[0], : resized.shape[1]] = resized
    return planar(padded[..., ::-1]), ratio


def assert_same_boxes(results, pixels, boxes, scores, thresholds):
    """One grey level in the resized image can swap two boxes of one object, so they may differ by a few pixels."""
    kept = suppress(boxes, scores, *thresholds)
    assert kept
    assert results["classes"].tolist() == scores.argmax(1)[kept].tolist()
    np.testing.assert_allclose(results["scores"], scores.max(1)[kept], atol=0.03)
    np.testing.assert_allclose(results["boxes"], boxes[kept].clip(0, pixels.shape[1::-1] * 2), atol=4)
    return kept


def test_squeezenet(case, photos):
    run, network = case("squeezenet_fp16", "caffe")
    for pixels in photos:
        cropped = centre(cv2.resize(pixels, short_side(pixels, 256)), 224)
        expected = network(data_0=np.float16(planar(cropped[..., ::-1] - np.float32([104, 117, 123]))))[
            "softmaxout_1"
        ].ravel()
        results = run(image=pixels)
        assert set(results["classes"][:2]) == set(expected.argsort()[-2:])
        np.testing.assert_allclose(results["scores"], expected[results["classes"]], atol=0.03)


def test_an_int8_model_loads_behind_the_stages(case, photos):
    run, network = case("shufflenet_v2_int8", "imagenet")
    expected = softmax(network(input=imagenet(photos[2]))["output"][0])
    assert run(image=photos[2])["classes"][0] == expected.argmax()


def test_yolox(case, photos):
    run, network = case("yolox_nano", "yolox")
    cell, stride = grid(416, 416)
    for pixels in photos:
        tensor, ratio = top_left(pixels, 416, 114)
        v = network(images=tensor)["output"][0]
        boxes = corners((v[:, :2] + cell) * stride, np.exp(v[:, 2:4]) * stride) / ratio
        assert_same_boxes(run(image=pixels), pixels, boxes, v[:, 4:5] * v[:, 5:], (0.3, 0.45))


def test_ultraface(case, portraits):
    run, network = case("ultraface_rfb_320", "ultraface")
    for pixels in portraits:
        raw = network(input=planar((cv2.resize(pixels, (320, 240)) - 127.0) / 128))
        boxes = raw["boxes"][0] * (pixels.shape[1::-1] * 2)
        assert_same_boxes(run(image=pixels), pixels, boxes, raw["scores"][0, :, 1:], (0.7, 0.3))


def test_yunet(case, portraits):
    run, network = case("yunet_n_dynamic", "yunet")
    cell, stride = grid(320, 320)
    for pixels in portraits:
        tensor, ratio = top_left(pixels, 320, 0)
        raw = network(input=tensor)
        cls, obj, box, marks = (
            np.vstack([raw[f"{name}_{s}"][0] for s in (8, 16, 32)]) for name in ("cls", "obj", "bbox", "kps")
        )
        boxes = corners((cell + box[:, :2]) * stride, np.exp(box[:, 2:]) * stride) / ratio
        results = run(image=pixels)
        kept = assert_same_boxes(results, pixels, boxes, cls * obj, (0.5, 0.5))
        points = (cell[:, None] + marks.reshape(-1, 5, 2)) * stride[:, None] / ratio
        np.testing.assert_allclose(results["keypoints"], points[kept], atol=2)


@pytest.mark.parametrize("preset", ["retinaface", "ssd"])
def test_retinaface_with_priors(netsmith, tmp_path, data, photos, preset):
    model = data / "models" / "retinaface_qdq.onnx"
    if preset == "ssd":
        cut = ("--outputs", "RetinaFace::9281,RetinaFace::9554")
        netsmith("convert", model, *cut, "-o", model := tmp_path / "cut.onnx")
    results = attach(netsmith, tmp_path, model, preset)(image=photos[0])
    np.testing.assert_allclose(results["boxes"][0], [180, 62, 268, 174], atol=12)


def test_selfie_segmenter(case, portraits):
    run, network = case("selfie_segmentation", "selfie")
    for pixels in portraits:
        soft = network(**{"input_1:0": np.float32(cv2.resize(pixels, (256, 256)))[None] / 255})["activation_10"][0]
        expected = cv2.resize(soft, pixels.shape[1::-1]) > 0.5
        assert 0.1 < expected.mean() < 0.9
        assert (run(image=pixels)["mask"] == expected).mean() > 0.995


def test_a_voice_detector_carries_its_state(netsmith, tmp_path, data):
    model = data / "models" / "silero_vad.onnx"
    attach(netsmith, tmp_path, model, {"inputs": {"state": {"state": "stateN"}, "sr": {"constant": [16000]}}})
    chunks = np.random.default_rng(0).normal(0, 0.1, (3, 1, 576)).astype(np.float32)
    network, state = stock(model), np.zeros((2, 1, 128), np.float32)
    for index, chunk in enumerate(chunks):
        np.save(tmp_path / f"{index}.npy", chunk)
        state = network(input=chunk, state=state, sr=np.array(16000))["stateN"]
    netsmith("run", tmp_path / "attached.onnx", tmp_path, "--save", tmp_path / "out")
    np.testing.assert_allclose(np.load(tmp_path / "out" / "2.npy" / "output_1.npy"), state, atol=1e-4)


def test_super_resolution(case, photos):
    run, network = case("super_resolution_x3", "super_resolution")
    for pixels in photos[:2]:
        small = Image.fromarray(pixels).resize(short_side(pixels, 224), Image.Resampling.BICUBIC)
        luma, *chroma = Image.fromarray(centre(np.asarray(small), 224)).convert("YCbCr").split()
        large = network(input=np.float32(luma)[None, None] / 255)["output"][0, 0]
        planes = [plane.resize((672, 672), Image.Resampling.BICUBIC) for plane in chroma]
        expected = Image.merge(
            "YCbCr", [Image.fromarray(np.uint8((large * 255).round().clip(0, 255))), *planes]
        ).convert("RGB")
        error = np.abs(run(image=pixels)["picture"] - np.float32(expected))
        assert error.mean() < 1.5  # Pillow truncates in each conversion of colours, and we round
        assert error.max() <= 8
