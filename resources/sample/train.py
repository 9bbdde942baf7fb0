"""Draws pictures of shapes, trains the sample classifier on them, and writes the model, its labels and some pictures.

Needs the benchmarks' environment: see docs/sample.md.
"""

import argparse
import colorsys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor, nn
from torchvision import transforms
from training import fit, write_onnx

LABELS = ("circle", "square", "triangle", "star", "cross", "ring", "heart", "crescent")
INPUT_SIZE = 96
TRAINING_PICTURES = 4000
HELD_OUT_PICTURES = 800
SAVED_PER_LABEL = 4
EPOCHS = 8
BATCH = 32

# The `imagenet` recipe, scaled from 256 and 224 to this model's size.
PREPARE = transforms.Compose(
    [
        transforms.Resize(110),
        transforms.CenterCrop(INPUT_SIZE),
        transforms.ToTensor(),
        transforms.Normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)),
    ]
)


def circle(points: int = 48) -> np.ndarray:
    """Points on the unit circle, as complex numbers."""
    return np.exp(2j * np.pi * np.arange(points) / points)


def outlines(label: str) -> list[np.ndarray]:
    """A shape's outline, followed by the outlines that are cut out of it."""
    angle = np.angle(circle())
    heart_height = 13 * np.cos(angle) - 5 * np.cos(2 * angle) - 2 * np.cos(3 * angle) - np.cos(4 * angle)
    cross_arm = np.array([0.3 - 0.3j, 1 - 0.3j, 1 + 0.3j])
    shapes = {
        "circle": [circle()],
        "square": [circle(4) * 1.1],
        "triangle": [circle(3) * 1.1],
        "star": [circle(10) * np.tile([1.1, 0.45], 5)],
        "cross": [np.outer(circle(4), cross_arm).ravel()],
        "ring": [circle(), circle() * 0.6],
        "heart": [np.sin(angle) ** 3 - 1j * (heart_height + 2) / 16],
        "crescent": [circle(), circle() * 0.85 + 0.5],
    }
    return shapes[label]


def colour(random: np.random.Generator, *, light: bool) -> tuple[int, ...]:
    lightness = random.uniform(0.6, 0.9) if light else random.uniform(0.1, 0.4)
    return tuple(
        round(255 * value) for value in colorsys.hls_to_rgb(random.random(), lightness, random.uniform(0.3, 1))
    )


def background(random: np.random.Generator, size: tuple[int, int], *, light: bool) -> Image.Image:
    """A blend of four colours with a few stray lines."""
    corners = Image.new("RGB", (2, 2))
    corners.putdata([colour(random, light=light) for _ in range(4)])
    picture = corners.resize(size, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(picture)
    for _ in range(random.integers(5)):
        pen.line((random.random((2, 2)) * size).ravel().tolist(), colour(random, light=light), width=2)
    return picture


def silhouette(random: np.random.Generator, size: tuple[int, int], label: str) -> Image.Image:
    """The mask of a shape, turned and placed at random where a centre crop keeps it. Drawn larger, for smooth edges."""
    oversampling = 2
    width, height = (side * oversampling for side in size)
    short_side = min(width, height)
    radius = random.uniform(0.18, 0.36)
    centre = complex(width, height) / 2 + complex(*random.uniform(-1, 1, 2)) * (0.4 - radius) * short_side
    pose = radius * short_side * np.exp(2j * np.pi * random.random())
    mask = Image.new("L", (width, height))
    for index, outline in enumerate(outlines(label)):
        points = [(point.real, point.imag) for point in centre + pose * outline]
        ImageDraw.Draw(mask).polygon(points, fill=255 if index == 0 else 0)
    return mask.reduce(oversampling)


def draw_picture(random: np.random.Generator, label: str) -> Image.Image:
    short_side = int(random.integers(112, 200))
    long_side = round(short_side * random.uniform(1.1, 1.6))
    size = (long_side, short_side) if random.random() < 0.7 else (short_side, long_side)
    light = random.random() < 0.5
    picture = background(random, size, light=light)
    picture.paste(colour(random, light=not light), mask=silhouette(random, size, label))
    noise = random.standard_normal((picture.height, picture.width, 1), np.float32) * random.uniform(0, 10)
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def draw_dataset(random: np.random.Generator, count: int) -> tuple[Tensor, Tensor]:
    classes = [index % len(LABELS) for index in range(count)]
    return torch.stack([PREPARE(draw_picture(random, LABELS[index])) for index in classes]), torch.tensor(classes)


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = convolution(channels, channels)
        self.second = convolution(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.second(torch.relu(self.first(x))))


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(3, 16, stride=2), nn.ReLU(), nn.MaxPool2d(2))
        self.stage1 = nn.Sequential(convolution(16, 24, stride=2), nn.ReLU(), Residual(24))
        self.stage2 = nn.Sequential(convolution(24, 48, stride=2), nn.ReLU(), Residual(48))
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(48, len(LABELS)))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.stage2(self.stage1(self.stem(x))))


def train(pictures: Tensor, classes: Tensor) -> nn.Module:
    network = Classifier().to(memory_format=torch.channels_last)

    def loss(epoch: int, batch: Tensor) -> Tensor:
        turned = pictures[batch].rot90(epoch, (2, 3)).contiguous(memory_format=torch.channels_last)
        return nn.functional.cross_entropy(network(turned), classes[batch])

    return fit(network, loss, samples=len(classes), batch_size=BATCH, epochs=EPOCHS, peak_rate=0.01)


def export(network: nn.Module, path: Path) -> None:
    """Leaves BatchNormalization unfolded, so that the simplifier has work to do."""
    doc = "A toy classifier of drawn shapes: Netsmith's sample."
    write_onnx(network, path, size=INPUT_SIZE, outputs=["logits"], doc=doc, fold=False)


def save_pictures(random: np.random.Generator, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for label in LABELS:
        for number in range(1, SAVED_PER_LABEL + 1):
            draw_picture(random, label).save(folder / f"{label}_{number}.jpg", quality=88)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent, help="default: this script's folder")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    training, held_out, saved = np.random.default_rng(arguments.seed).spawn(3)

    network = train(*draw_dataset(training, TRAINING_PICTURES))
    pictures, classes = draw_dataset(held_out, HELD_OUT_PICTURES)
    with torch.no_grad():
        correct = int((network(pictures).argmax(1) == classes).sum())
    print(f"{correct} of {HELD_OUT_PICTURES} held-out pictures are classified correctly.")

    save_pictures(saved, arguments.output / "images")
    export(network, arguments.output / "shapes.onnx")
    (arguments.output / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS), encoding="utf-8")


if __name__ == "__main__":
    main()
