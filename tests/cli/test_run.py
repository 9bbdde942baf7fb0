"""`netsmith run`: images as people have them, tensors, labels, results and videos."""

import csv
import json
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from pipelines import attach, identity, noise, photo, planar, save_model

SMOOTH = cv2.resize(noise(3, 5, 3), (100, 40), interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope="module")
def mirror(netsmith, tmp_path_factory):
    """An end-to-end model that gives back the image's pixels."""
    folder = tmp_path_factory.mktemp("mirror")
    attach(netsmith, folder, identity(folder), {"before": ["tensor"]})
    return folder / "attached.onnx"


@pytest.fixture(scope="module")
def shapes(netsmith, tmp_path_factory, sample):
    folder = tmp_path_factory.mktemp("shapes")
    attach(netsmith, folder, sample / "shapes.onnx", "imagenet", "--labels", sample / "labels.txt")
    return folder / "attached.onnx"


def test_images_are_read_as_people_have_them(netsmith, tmp_path, mirror):
    folder = tmp_path / "Bilder ä 猫"
    folder.mkdir()
    picture = Image.fromarray(SMOOTH)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        picture.save(folder / f"turned{orientation}.JPG", exif=exif)
    for mode, name in (
        ("L", "grey.png"),
        ("RGBA", "alpha.png"),
        ("P", "palette.png"),
        ("CMYK", "ink.jpeg"),
        ("RGB", "é.webp"),
    ):
        picture.convert(mode).save(folder / name)
    (folder / "._turned1.JPG").write_bytes(b"resource fork")
    (folder / "notes.txt").write_text("no image", encoding="utf-8")
    results = netsmith("run", mirror, folder, "--save", tmp_path / "out", "--json").json()["results"]
    assert len(results) == 13
    for result in results:
        path = folder / result["file"]
        assert np.abs(np.load(tmp_path / "out" / path.name / "output_0.npy") - planar(photo(path))).max() <= 2, path
    assert np.load(tmp_path / "out" / "turned6.JPG" / "output_0.npy").shape == (1, 3, 100, 40)


def test_bad_files_are_reported_and_do_not_stop_the_rest(netsmith, tmp_path, mirror):
    Image.fromarray(noise(200, 200, 3)).save(tmp_path / "good.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:9000])
    (tmp_path / "empty.png").touch()
    header = b"IHDR" + struct.pack(">IIBBBBB", 30000, 30000, 8, 2, 0, 0, 0)
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)))
    report = netsmith("run", mirror, tmp_path, "--json", status=1).json()
    assert [result["file"] for result in report["results"]] == [str(tmp_path / "good.jpg")]
    assert [error["file"] for error in report["errors"]] == [
        str(tmp_path / name) for name in ("cut.jpg", "empty.png", "huge.png")
    ]
    assert "30000×30000" in report["errors"][2]["message"]


def test_an_exported_model_opens_ready_to_use(netsmith, tmp_path, sample, shapes):
    for target in ("cpu", "onnxruntime"):
        report = netsmith("run", shapes, sample / "images" / "star_1.jpg", "--target", target, "--json").json()
        assert (report["target"], report["results"][0]["classes"][0]["label"]) == (target, "star")
    netsmith("run", shapes, sample / "images", "--results", tmp_path / "all.csv")
    with (tmp_path / "all.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 32 * 5
    assert rows[0]["label"] == "circle"


def test_tensors_go_in_by_name_and_come_out_in_order(netsmith, tmp_path):
    graph = "g (float[2] a, float[2] b) => (float[2] z, float[2] y) { z = Sub(a, b) y = Mul(a, b) }"
    model = save_model(tmp_path / "m.onnx", graph)
    np.save(tmp_path / "a.npy", np.float32([5, 7]))
    np.save(tmp_path / "b.npy", np.float32([1, 2]))
    np.savez(tmp_path / "both.npz", a=np.float32([5, 7]), b=np.float32([1, 2]))
    a, b = (("--input", f"{name}={tmp_path / name}.npy") for name in "ab")
    for index, arguments in enumerate([(*b, *a), (tmp_path / "both.npz",)]):
        netsmith("run", model, *arguments, "--save", tmp_path / str(index))
        assert [np.load(tmp_path / str(index) / f"output_{i}.npy").tolist() for i in (0, 1)] == [[4, 5], [5, 14]]
    assert "'b'" in netsmith("run", model, *a, status=1).stderr
    netsmith("run", model, status=2)


def test_an_image_needs_processing(netsmith, sample):
    assert "--processing" in netsmith("run", sample / "shapes.onnx", sample / "images", status=1).stderr


NAMES = ["zero", "one", "two", "étoile, star", "four", "five", "six", "seven"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("windows.txt", "\ufeff" + "\r\n".join(NAMES) + "\r\n\r\n"),
        ("numbered.txt", "".join(f"{i}: '{name}',\n" for i, name in enumerate(NAMES))),
        ("synsets.txt", "".join(f"n0000000{i} {name}\n" for i, name in enumerate(NAMES))),
        ("table.CSV", "id;name\n" + "".join(f"{i};{name}\n" for i, name in reversed(list(enumerate(NAMES))))),
        ("sheet.tsv", "class\tname\tnote\n" + "".join(f"{i}.0\t{name}\tchecked\n" for i, name in enumerate(NAMES))),
        ("list.json", json.dumps(NAMES)),
        ("config.json", json.dumps({"id2label": dict(enumerate(NAMES))})),
        ("data.yaml", "names:\n" + "".join(f"  {i}: {name}\n" for i, name in enumerate(NAMES))),
    ],
)
def test_label_files(netsmith, tmp_path, sample, shapes, name, text):
    (tmp_path / name).write_bytes(text.encode())
    report = netsmith("run", shapes, sample / "images" / "star_1.jpg", "--labels", tmp_path / name, "--json").json()
    assert report["results"][0]["classes"][0]["label"] == NAMES[3]


@pytest.mark.parametrize("mode", [[], ["--back-to-back"]])
def test_videos_lose_no_frame_and_keep_their_order(netsmith, tmp_path, sample, shapes, mode):
    names = {"a.avi": ["star", "ring", "cross"] * 9, "b.AVI": ["heart", "square"] * 5}
    for video, labels in names.items():
        writer = cv2.VideoWriter(str(tmp_path / video), cv2.VideoWriter.fourcc(*"MJPG"), 25, (128, 128))
        for label in labels:
            pixels = cv2.imread(str(sample / "images" / f"{label}_1.jpg"))
            side = min(pixels.shape[:2])
            writer.write(
                cv2.resize(
                    cv2.getRectSubPix(pixels, (side, side), (pixels.shape[1] / 2, pixels.shape[0] / 2)), (128, 128)
                )
            )
        writer.release()
    videos = [tmp_path / video for video in names]
    report = netsmith("run", shapes, *videos, *mode, "--results", tmp_path / "frames.json", "--json").json()
    assert [(stream["frames"], stream["dropped"]) for stream in report["streams"]] == [(27, 0), (10, 0)]
    frames = json.loads((tmp_path / "frames.json").read_text(encoding="utf-8"))
    for video, labels in names.items():
        assert [frame["classes"][0]["label"] for frame in frames if video in frame["file"]] == labels


def test_a_damaged_video_is_an_error(netsmith, tmp_path, shapes):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    assert "broken.mp4" in netsmith("run", shapes, tmp_path / "broken.mp4", status=1).stderr


@pytest.mark.parametrize("change", [["--rename", "image=frame"], ["--shape", "image=120x160x3"], ["--simplify"]])
def test_an_end_to_end_model_still_takes_images_after_a_change(netsmith, tmp_path, sample, shapes, change):
    Image.open(sample / "images" / "star_1.jpg").resize((160, 120)).save(tmp_path / "star.png")
    netsmith("convert", shapes, *change, "-o", tmp_path / "changed.onnx")
    report = netsmith("run", tmp_path / "changed.onnx", tmp_path / "star.png", "--json").json()
    assert report["results"][0]["classes"][0]["label"] == "star"


def test_a_model_whose_first_stages_were_cut_off_takes_tensors(netsmith, tmp_path, shapes):
    np.save(tmp_path / "x.npy", np.zeros((1, 3, 96, 96), np.float32))
    netsmith("convert", shapes, "--inputs", "input", "-o", tmp_path / "cut.onnx")
    assert (
        len(netsmith("run", tmp_path / "cut.onnx", tmp_path / "x.npy", "--json").json()["results"][0]["classes"]) == 5
    )
