"""`netsmith evaluate` and `netsmith suggest`, against pycocotools and NumPy."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from pipelines import attach, identity, noise, save_model

COLOURS = {"red": (200, 0, 0), "green": (0, 200, 0), "blue": (0, 0, 200)}


@pytest.fixture(scope="module")
def colours(netsmith, tmp_path_factory):
    """A classifier of colours, and class folders in which one image of four lies in the wrong place."""
    folder = tmp_path_factory.mktemp("colours")
    graph = "g (float[1,3,8,8] x) => (float[1,3] y) { y = ReduceMean<axes=[2,3], keepdims=0>(x) }"
    (folder / "labels.txt").write_text("\n".join(COLOURS), encoding="utf-8")
    attach(netsmith, folder, save_model(folder / "bare.onnx", graph), "unit", "--labels", folder / "labels.txt")
    for name, colour in {"Red/1": "red", "green/1": "green", "blue/1": "blue", "blue/odd": "red"}.items():
        (folder / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (9, 9), COLOURS[colour]).save(folder / "images" / f"{name}.png")
    return folder


def test_class_folders(netsmith, colours):
    report = netsmith("evaluate", colours / "attached.onnx", colours / "images", "--json").json()
    assert report["metrics"] == {"top1": 0.75, "top5": 1}
    assert report["worst"][0]["file"].endswith("odd.png")


@pytest.mark.parametrize(
    "text",
    [
        "Red/1.png\t0\ngreen/1.png\t1\nblue/1.png\t2\nodd.png\t2\n",
        "Red/1.png 0\ngreen/1.png 1\nblue/1.png 2\nodd.png 2",
        "\ufeffMy list\r\n\r\nid;Label;file\r\n7;RED;Red\\1.png\r\n;;\r\n"
        '8;green;"green/1.PNG"\r\n9;blue;blue/1\r\n10;2;odd.png\r\n',
    ],
)
def test_lists(netsmith, tmp_path, colours, text):
    (tmp_path / "truth.csv").write_bytes(text.encode())
    report = netsmith(
        "evaluate", colours / "attached.onnx", colours / "images", "--truth", tmp_path / "truth.csv", "--json"
    ).json()
    assert (report["images"], report["metrics"]["top1"]) == (4, 0.75)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("odd.png,purple", "line 1: 'purple'"),
        ("odd.png,3", "0 to 2"),
        ("1.png,0", "several files"),
        ("x.png,0", "none of the 4"),
    ],
)
def test_a_wrong_list_is_refused(netsmith, tmp_path, colours, text, words):
    (tmp_path / "truth.csv").write_text(text, encoding="utf-8")
    assert (
        words
        in netsmith(
            "evaluate", colours / "attached.onnx", colours / "images", "--truth", tmp_path / "truth.csv", status=1
        ).stderr
    )


def test_agreement_with_a_reference(netsmith, tmp_path, colours):
    attach(netsmith, tmp_path, colours / "bare.onnx", "caffe", "--labels", colours / "labels.txt")
    alone = netsmith(
        "evaluate",
        tmp_path / "attached.onnx",
        colours / "images" / "blue",
        "--reference",
        colours / "attached.onnx",
        "--json",
    )
    assert alone.json()["metrics"] == {"agreement": 0}
    report = netsmith(
        "evaluate", tmp_path / "attached.onnx", colours / "images", "--reference", colours / "attached.onnx", "--json"
    )
    assert report.json()["metrics"] == {"top1": 0.5, "top5": 1, "agreement": 0.25}


def test_masks(netsmith, tmp_path):
    attach(netsmith, tmp_path, identity(tmp_path, "1,3,16,16"), {"before": ["resize"], "after": ["mask"]})
    found = noise(16, 16) % 3
    truth = found.copy()
    truth[:4] = 1
    truth[-1] = 255
    mask = Image.fromarray(truth).convert("P")
    mask.putpalette([value for i in range(256) for value in (255 - i, i * 7 % 256, i)])
    for name, image in (("images", Image.fromarray(np.eye(3, dtype=np.uint8)[found] * 255)), ("masks", mask)):
        (tmp_path / name).mkdir()
        image.save(tmp_path / name / "a.png")
    report = netsmith(
        "evaluate", tmp_path / "attached.onnx", tmp_path / "images", "--truth", tmp_path / "masks", "--json"
    )
    found, truth = found[:-1], truth[:-1]
    overlaps = [((found == c) & (truth == c)).sum() / ((found == c) | (truth == c)).sum() for c in range(3)]
    assert report.json()["metrics"] == pytest.approx(
        {"miou": np.mean(overlaps), "pixel_accuracy": (found == truth).mean()}
    )


def test_map_matches_pycocotools(netsmith, tmp_path, data):
    (tmp_path / "images").mkdir()
    truth = {
        "info": {},
        "images": [],
        "annotations": [],
        "categories": [{"id": 2 * i + 1, "name": ""} for i in range(80)],
    }
    for number, path in enumerate(sorted((data / "images" / "coco" / "validation").iterdir())[:24]):
        size = Image.open(shutil.copy(path, tmp_path / "images")).size
        truth["images"].append({"id": number, "file_name": path.name})
        labels = data / "images" / "coco" / "labels" / f"{path.stem}.txt"
        for line in labels.read_text().splitlines() if labels.exists() else []:
            kind, x, y, w, h = np.float64(line.split()) * (1, *size, *size)
            box = {
                "image_id": number,
                "category_id": 2 * int(kind) + 1,
                "bbox": [x - w / 2, y - h / 2, w, h],
                "area": w * h,
            }
            truth["annotations"].append(box | {"id": len(truth["annotations"]) + 1, "iscrowd": 0})
    model = (data / "models" / "yolox_nano.onnx", tmp_path / "images", "--processing", "yolox", "--json")
    found = [
        {
            "image_id": number,
            "category_id": 2 * d["class"] + 1,
            "score": d["score"],
            "bbox": [*d["box"][:2], *np.subtract(d["box"][2:], d["box"][:2])],
        }
        for number, result in enumerate(netsmith("run", *model, "--score", 0.001).json()["results"])
        for d in result["detections"]
    ]

    for source, crowds in (
        (data / "images" / "coco" / "labels", []),
        (tmp_path / "truth.json", truth["annotations"][::7]),
    ):
        for annotation in crowds:
            annotation["iscrowd"] = 1
        (tmp_path / "truth.json").write_text(json.dumps(truth), encoding="utf-8")
        coco = COCO(tmp_path / "truth.json")
        reference = COCOeval(coco, coco.loadRes([dict(box) for box in found]), "bbox")
        reference.evaluate()
        reference.accumulate()
        reference.summarize()
        metrics = netsmith("evaluate", *model, "--truth", source).json()["metrics"]
        assert metrics["map"] > 0.2
        assert [metrics["map"], metrics["ap50"], metrics["ap75"]] == pytest.approx(reference.stats[:3], abs=1e-5)


def test_ranking_finds_the_recipe_that_a_model_was_trained_with(netsmith, tmp_path, data):
    images = (data / "images" / "imagenet" / "validation", "--truth", data / "labels" / "imagenet_validation.tsv")
    report = netsmith(
        "suggest",
        data / "models" / "squeezenet_fp16.onnx",
        *images,
        "--samples",
        12,
        "-o",
        tmp_path / "best.yaml",
        "--json",
    )
    assert report.json()["recipes"][0]["name"].startswith("caffe")
    assert "104" in (tmp_path / "best.yaml").read_text(encoding="utf-8")


def test_the_sample_detector_finds_its_shapes(netsmith, tmp_path, sample):
    folder = sample / "detector"
    netsmith("build", folder / "detector.netsmith", "-o", tmp_path / "detector.onnx")
    report = netsmith("evaluate", tmp_path / "detector.onnx", folder / "images", "--truth", folder / "truth", "--json")
    assert report.json()["metrics"]["ap50"] > 0.95
