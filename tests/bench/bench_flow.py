"""The main job on the command line: a pretrained ResNet-18 becomes one int8 file that takes raw pixels."""

import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from harness import NETSMITH, data_folder, model_path, print_table, run_process


def main() -> None:
    data = data_folder()
    if data is None:
        sys.exit("This benchmark needs photos: set NETSMITH_TEST_DATA.")
    model = model_path("resnet18.a1_in1k")
    labels = model.with_name("imagenet_labels.txt")
    cat = data / "images/photos/chelsea.png"
    with tempfile.TemporaryDirectory() as folder:
        whole, int8 = Path(folder, "whole.onnx"), Path(folder, "int8.onnx")
        commands: dict[str, list[str | Path]] = {
            "inspect": [model],
            "attach": [model, "--processing", "imagenet", "--labels", labels, "-o", whole],
            "quantize": [whole, "--calibration", data / "images/imagenet/calibration", "-o", int8],
            "run": [int8, cat, "--save", folder],
            "profile": [int8],
        }
        runs = {name: run_process([NETSMITH, name, *arguments, "--json"]) for name, arguments in commands.items()}
        ours = int(np.load(Path(folder, "output_1.npy"))[0])
        pixels = cv2.imread(str(cat), cv2.IMREAD_COLOR_RGB)
        scores, classes = onnxruntime.InferenceSession(int8).run(["scores", "classes"], {"image": pixels})

    print_table(["Command", "Seconds", "Peak MB"], [[name, run.seconds, run.peak_mb] for name, run in runs.items()])
    names = labels.read_text(encoding="utf-8").splitlines()
    print(f"One run takes {json.loads(runs['profile'].stdout)['median_ms']:.1f} ms.")
    print(f"Netsmith: {names[ours]}. ONNX Runtime: {names[classes[0]]}, {scores[0]:.3f}.")
    if ours != classes[0]:
        sys.exit("The top classes differ.")


if __name__ == "__main__":
    main()
