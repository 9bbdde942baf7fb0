"""Draws scenes of shapes, trains the sample detector on them, and writes the model, its labels and some scenes.

Needs the benchmarks' environment: see docs/sample.md.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor, nn
from torchvision import ops
from train import Residual, background, colour, convolution, outlines
from training import fit, write_onnx

LABELS = ("circle", "triangle", "star", "cross")
INPUT_SIZE = 128
STRIDE = 8
TRAINING_SCENES = 2400
SAVED_SCENES = 12
EPOCHS = 10
BATCH = 16

Objects = list[tuple[int, float, float, float, float]]
"""Each has a class, and its corners in fractions of the scene."""


def draw_scene(random: np.random.Generator, long_side: int) -> tuple[Image.Image, Objects]:
    size = (long_side, round(long_side * random.uniform(0.65, 1)))
    light = random.random() < 0.5
    scene = background(random, size, light=light)
    placed: list[tuple[complex, float]] = []
    objects: Objects = []
    for _ in range(7):
        radius = random.uniform(0.08, 0.17) * long_side
        centre = complex(*(random.uniform(1.1 * radius, side - 1.1 * radius) for side in size))
        if any(abs(centre - other) < radius + reach for other, reach in placed):
            continue
        placed.append((centre, radius))
        kind = int(random.integers(len(LABELS)))
        points = centre + radius * np.exp(2j * np.pi * random.random()) * outlines(LABELS[kind])[0]
        ImageDraw.Draw(scene).polygon([(point.real, point.imag) for point in points], colour(random, light=not light))
        x, y = points.real / size[0], points.imag / size[1]
        objects.append((kind, x.min(), y.min(), x.max(), y.max()))
    return scene, objects


def example(random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """A letterboxed scene, and for each cell near a shape's centre its corners and its class, counted from 1."""
    scene, objects = draw_scene(random, 2 * INPUT_SIZE)
    scene = scene.reduce(2)
    boxed = Image.new("RGB", (INPUT_SIZE, INPUT_SIZE), (114, 114, 114))
    boxed.paste(scene)
    middles = (np.arange(INPUT_SIZE // STRIDE) + 0.5) * STRIDE
    target = np.zeros((len(middles), len(middles), 5), np.float32)
    for kind, *fractions in objects:
        box = np.multiply(fractions, scene.size * 2)
        x, y = (box[:2] + box[2:]) / 2
        target[np.ix_(abs(middles - y) <= STRIDE, abs(middles - x) <= STRIDE)] = (*box, kind + 1)
    return torch.from_numpy(np.array(boxed)).permute(2, 0, 1), torch.from_numpy(target)


class Detector(nn.Module):
    """Gives, for each cell, the offset of a centre, the logarithm of a size, and a logit for each class."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(3, 12, stride=2), nn.ReLU(), convolution(12, 24, stride=2), nn.ReLU())
        self.body = nn.Sequential(convolution(24, 32, stride=2), nn.ReLU(), Residual(32), Residual(32))
        self.box = nn.Conv2d(32, 4, 1)
        self.classes = nn.Conv2d(32, len(LABELS), 1)
        nn.init.constant_(self.classes.get_parameter("bias"), -3)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(self.stem(x))
        return self.box(features), self.classes(features)


def loss_of(box: Tensor, logits: Tensor, target: Tensor) -> Tensor:
    steps = torch.arange(INPUT_SIZE // STRIDE)
    cell = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)
    box = box.permute(0, 2, 3, 1)
    centre, size = (cell + 0.5 + box[..., :2]) * STRIDE, box[..., 2:].exp() * 3 * STRIDE
    near = target[..., 4] > 0
    corners = torch.cat([centre - size / 2, centre + size / 2], -1)
    wanted = nn.functional.one_hot(target[..., 4].long(), len(LABELS) + 1)[..., 1:].float()
    naming = nn.functional.binary_cross_entropy_with_logits(logits.permute(0, 2, 3, 1), wanted, reduction="sum")
    return (naming + 3 * ops.generalized_box_iou_loss(corners[near], target[near][:, :4], "sum")) / near.sum()


def train(scenes: Tensor, targets: Tensor) -> nn.Module:
    network = Detector().to(memory_format=torch.channels_last)

    def loss(_epoch: int, batch: Tensor) -> Tensor:
        pixels = scenes[batch][:, torch.randperm(3)].contiguous(memory_format=torch.channels_last) / 255
        box, logits = network(pixels)
        return loss_of(box, logits, targets[batch])

    return fit(network, loss, samples=len(scenes), batch_size=BATCH, epochs=EPOCHS, peak_rate=0.012)


def export(network: nn.Module, path: Path) -> None:
    doc = "A toy detector of drawn shapes: Netsmith's second sample."
    write_onnx(network, path, size=INPUT_SIZE, outputs=["box", "logits"], doc=doc, fold=True)


def save_scenes(random: np.random.Generator, folder: Path) -> None:
    """With their boxes in YOLO's text format."""
    for name in ("images", "truth"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number in range(1, SAVED_SCENES + 1):
        scene, objects = draw_scene(random, 800)
        scene.reduce(2).save(folder / "images" / f"scene_{number:02}.jpg", quality=85)
        lines = [f"{k} {(a + c) / 2:.4f} {(b + d) / 2:.4f} {c - a:.4f} {d - b:.4f}\n" for k, a, b, c, d in objects]
        (folder / "truth" / f"scene_{number:02}.txt").write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "detector")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    training, saved = np.random.default_rng(arguments.seed).spawn(2)

    scenes, targets = zip(*(example(training) for _ in range(TRAINING_SCENES)), strict=True)
    network = train(torch.stack(scenes), torch.stack(targets))
    save_scenes(saved, arguments.output)
    export(network, arguments.output / "detector.onnx")
    (arguments.output / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS), encoding="utf-8")


if __name__ == "__main__":
    main()
