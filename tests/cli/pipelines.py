"""Small models, and independent NumPy versions of the stages, for the tests of processing."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import yaml
from PIL import Image, ImageOps

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)


def save_model(path: Path, graph: str, opset: int = 17, **weights: np.ndarray) -> Path:
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in weights.items())
    onnx.save(model, path)
    return path


def identity(folder: Path, shape: str = "1,3,h,w", element: str = "float", opset: int = 17) -> Path:
    """A network that shows what it is given."""
    graph = f"g ({element}[{shape}] x) => ({element}[{shape}] y) {{ y = Identity(x) }}"
    return save_model(folder / "identity.onnx", graph, opset)


def save_processing(folder: Path, processing: dict[str, Any] | str) -> Path | str:
    if isinstance(processing, str):
        return processing
    (folder / "processing.yaml").write_text(yaml.safe_dump(processing), encoding="utf-8")
    return folder / "processing.yaml"


def stock(path: Path) -> Callable[..., dict[str, np.ndarray]]:
    """Runs a file as its users will: in ONNX Runtime, with default options."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    names = [output.name for output in session.get_outputs()]
    return lambda **feeds: dict(zip(names, session.run(None, feeds), strict=True))


def attach(
    netsmith: Callable[..., Any], folder: Path, model: Path, processing: dict[str, Any] | str, *options: object
) -> Callable[..., dict[str, np.ndarray]]:
    output = folder / "attached.onnx"
    netsmith("attach", model, "--processing", save_processing(folder, processing), "-o", output, *options)
    onnx.checker.check_model(output, full_check=True)
    return stock(output)


def photo(path: Path) -> np.ndarray:
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def planar(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)


def short_side(pixels: np.ndarray, side: int) -> tuple[int, int]:
    height, width = pixels.shape[:2]
    return width * side // min(height, width), height * side // min(height, width)


def centre(pixels: np.ndarray, side: int) -> np.ndarray:
    top, left = (pixels.shape[0] - side) // 2, (pixels.shape[1] - side) // 2
    return pixels[top : top + side, left : left + side]


def imagenet(pixels: np.ndarray, resize: int = 256, crop: int = 224) -> np.ndarray:
    resized = np.asarray(Image.fromarray(pixels).resize(short_side(pixels, resize), Image.Resampling.BILINEAR))
    return planar((centre(resized, crop) / 255 - MEAN) / STD)


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def grid(height: int, width: int, strides: tuple[int, ...] = (8, 16, 32)) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of each cell, and its stride."""
    rows = np.array([(x, y, s) for s in strides for y in range(height // s) for x in range(width // s)], np.float32)
    return rows[:, :2], rows[:, 2:]


def corners(middle: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.concatenate([middle - size / 2, middle + size / 2], 1)


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
    return float(shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared))


def suppress(boxes: np.ndarray, scores: np.ndarray, score: float, iou: float, *, per_class: bool = True) -> list[int]:
    """The rows that survive greedy suppression under their best class, best first."""
    best, classes = scores.max(1), scores.argmax(1)
    kept: list[int] = []
    for row in np.argsort(-best, kind="stable")[: (best > score).sum()]:
        rivals = [other for other in kept if not per_class or classes[other] == classes[row]]
        if all(overlap(boxes[row], boxes[other]) <= iou for other in rivals):
            kept.append(row)
    return kept
