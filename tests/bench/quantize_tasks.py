"""The models of bench_quantize.py, each with its pre-processing, its decoding and its measure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from harness import model_path

Array: TypeAlias = NDArray[Any]
# Rows of x1, y1, x2, y2, score and class, best first. A classifier has one row, with its class alone.
Answer = list[list[float]]
YOLOX_SIZE = 416


def read(path: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def centre_crop(image: Image.Image, resize: Callable[[Image.Image, tuple[int, int]], Array]) -> Array:
    width, height = (side * 256 // min(image.size) for side in image.size)
    top, left = (height - 224) // 2, (width - 224) // 2
    return resize(image, (width, height))[top : top + 224, left : left + 224]


def timm_input(image: Image.Image, mean: Sequence[float], deviation: Sequence[float]) -> Array:
    pixels = centre_crop(image, lambda whole, size: np.asarray(whole.resize(size, Image.Resampling.BILINEAR)))
    return np.asarray((pixels / 255 - mean) / deviation)


def caffe_input(image: Image.Image) -> Array:
    return centre_crop(image, lambda whole, size: cv2.resize(np.asarray(whole), size))[..., ::-1] - np.array(
        [104, 117, 123]
    )


def yolox_input(image: Image.Image) -> Array:
    width, height = (side * YOLOX_SIZE // max(image.size) for side in image.size)
    canvas = np.full((YOLOX_SIZE, YOLOX_SIZE, 3), 114)
    canvas[:height, :width] = cv2.resize(np.asarray(image), (width, height))[..., ::-1]
    return canvas


def ultraface_input(image: Image.Image) -> Array:
    return np.asarray((cv2.resize(np.asarray(image), (320, 240)) - 127.0) / 128)


def top_class(outputs: Sequence[Array]) -> Answer:
    return [[int(outputs[0].argmax())]]


def suppressed(corners: Array, scores: Array, classes: Array, threshold: float, iou: float) -> Answer:
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes.astype(np.int32), threshold, iou)
    rows: Answer = np.column_stack([corners, scores, classes])[list(kept)].tolist()
    return sorted(rows, key=lambda row: -row[4])[:100]


def yolox_boxes(outputs: Sequence[Array]) -> Answer:
    cells = np.array([(x, y, s) for s in (8, 16, 32) for y, x in np.ndindex(YOLOX_SIZE // s, YOLOX_SIZE // s)])
    rows = outputs[0][0]
    centre, size = (rows[:, :2] + cells[:, :2]) * cells[:, 2:], np.exp(rows[:, 2:4]) * cells[:, 2:]
    scores = rows[:, 4:5] * rows[:, 5:]
    return suppressed(np.hstack([centre - size / 2, centre + size / 2]), scores.max(1), scores.argmax(1), 0.01, 0.45)


def ultraface_boxes(outputs: Sequence[Array]) -> Answer:
    scores, boxes = outputs[0][0, :, 1], outputs[1][0] * [320, 240, 320, 240]
    return suppressed(boxes, scores, np.zeros_like(scores), 0.7, 0.3)


def hits(found: Answer, wanted: Answer) -> list[bool]:
    """For each box, best first, whether it overlaps a free one of its class by half or more."""

    def overlap(a: list[float], b: list[float]) -> float:
        both = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
        either = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both
        return both / either if either > 0 and a[5] == b[5] else 0

    free, result = list(wanted), []
    for box in found:
        best = max(free, key=partial(overlap, box), default=None)
        result.append(best is not None and overlap(box, best) >= 0.5)
        if best is not None and result[-1]:
            free.remove(best)
    return result


def percent(matched: int, total: int) -> str:
    share = matched / total
    return f"{100 * share:.1f} ± {100 * math.sqrt(share * (1 - share) / total):.1f}"


def class_agreement(expected: list[Answer], actual: list[Answer], _data: Path) -> str:
    return percent(sum(a == b for a, b in zip(expected, actual, strict=True)), len(expected))


def box_agreement(expected: list[Answer], actual: list[Answer], _data: Path) -> str:
    matched = sum(sum(hits(found, wanted)) for found, wanted in zip(actual, expected, strict=True))
    return percent(matched, sum(map(len, expected)) + sum(map(len, actual)) - matched)


def ap50(_expected: list[Answer], actual: list[Answer], data: Path) -> str:
    folder = data / "images" / "coco"
    judged, truths = [], []
    for image, found in zip(sorted((folder / "validation").iterdir()), actual, strict=True):
        size = np.array(Image.open(image).size)
        labels = folder / "labels" / f"{image.stem}.txt"
        wanted = []
        for label, *box in np.array(labels.read_text().split() if labels.exists() else [], float).reshape(-1, 5):
            centre, extent = np.reshape(box, (2, 2)) * size * YOLOX_SIZE / size.max()
            wanted.append([*(centre - extent / 2), *(centre + extent / 2), 1, label])
        truths += [box[5] for box in wanted]
        judged += [(box[4], box[5], hit) for box, hit in zip(found, hits(found, wanted), strict=True)]
    judged.sort(key=lambda row: -row[0])
    areas = []
    for label in set(truths):
        right = np.cumsum([hit for _, found_label, hit in judged if found_label == label])
        precision, recall = right / np.arange(1, len(right) + 1), right / truths.count(label)
        areas.append(np.mean([precision[recall >= level].max(initial=0) for level in np.linspace(0, 1, 101)]))
    return f"{100 * np.mean(areas):.1f} AP50"


@dataclass(frozen=True)
class Task:
    name: str
    preset: str
    prepare: Callable[[Image.Image], Array]
    photos: str = "imagenet"
    decode: Callable[[Sequence[Array]], Answer] = top_class
    describe: Callable[[list[Answer], list[Answer], Path], str] = class_agreement

    def model(self, data: Path) -> Path:
        path = data / "models" / f"{self.name}.onnx"
        return path if path.exists() else model_path(self.name)

    def images(self, data: Path, split: str) -> Path:
        return data / "images" / self.photos / split

    def tensors(self, data: Path, split: str, cache: Path) -> Path:
        """A file with the model's input for each photo."""
        path = cache / f"{self.preset}.{split}.npy"
        if not path.exists():
            photos = sorted(self.images(data, split).iterdir())
            np.save(path, np.array([self.prepare(read(p)).transpose(2, 0, 1)[None] for p in photos], np.float32))
        return path


imagenet_input = partial(timm_input, mean=(0.485, 0.456, 0.406), deviation=(0.229, 0.224, 0.225))
inception_input = partial(timm_input, mean=(0.5,) * 3, deviation=(0.5,) * 3)
TASKS = {
    task.name: task
    for task in (
        Task("yolox_nano", "yolox", yolox_input, "coco", yolox_boxes, ap50),
        Task("ultraface_rfb_320", "ultraface", ultraface_input, "coco", ultraface_boxes, box_agreement),
        Task("squeezenet_fp16", "caffe", caffe_input),
        Task("resnet18.a1_in1k", "imagenet", imagenet_input),
        Task("resnet50.a1_in1k", "imagenet", imagenet_input),
        Task("mobilenetv2_100.ra_in1k", "imagenet", imagenet_input),
        Task("efficientnet_b0.ra_in1k", "imagenet", imagenet_input),
        Task("vit_tiny_patch16_224.augreg_in21k_ft_in1k", "inception", inception_input),
    )
}
