"""From a 1080p frame to the answer, against ONNX Runtime; the stages alone, against OpenCV; a stream's memory."""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnx.parser
import onnxruntime

from harness import NETSMITH, ROOT, data_folder, elapsed, interleaved, model_path, print_table, run_process

RUNS = 20
ROUNDS = 3
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)


def median_ms(action: Callable[[], object]) -> float:
    action()
    return 1000 * statistics.median(elapsed(action) for _ in range(RUNS))


def attach(model: Path, processing: str | Path, folder: Path) -> Path:
    output = folder / "attached.onnx"
    run_process([NETSMITH, "attach", model, "--processing", processing, "-o", output, "--no-verify"])
    return output


def contest(model: Path, frame: Path, threads: int, peer: Callable[[], object]) -> list[float]:
    """Our time, the peer's, and how many times faster we are."""
    command: list[str | Path] = [NETSMITH, "profile", model, "--input", f"image={frame}", "--json"]
    command += ["--runs", str(RUNS), "--threads", str(threads)]
    ms = interleaved(
        {"ours": lambda: json.loads(run_process(command).stdout)["median_ms"], "peer": lambda: median_ms(peer)}, ROUNDS
    )
    return [ms["ours"], ms["peer"], ms["peer"] / ms["ours"]]


def end_to_end(model: Path, preset: str, frame: Path, threads: int) -> list[float]:
    attached = attach(model, preset, frame.parent)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(attached, options)
    feeds = {"image": np.load(frame)}
    return contest(attached, frame, threads, lambda: session.run(None, feeds))


def letterbox_in_opencv(pixels: np.ndarray) -> np.ndarray:
    boxed = cv2.copyMakeBorder(cv2.resize(pixels, (416, 234)), 0, 182, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return np.asarray(cv2.dnn.blobFromImage(boxed, swapRB=True))


def crop_in_opencv(pixels: np.ndarray, interpolation: int) -> np.ndarray:
    blob = cv2.dnn.blobFromImage(cv2.resize(pixels, (455, 256), interpolation=interpolation)[16:240, 115:339])
    blob -= (255 * MEAN)[:, None, None]
    blob *= (1 / (255 * STD))[:, None, None]
    return np.asarray(blob)


def stages_alone(
    side: int, stages: str, peer: Callable[[np.ndarray], object], frame: Path, threads: int
) -> list[float]:
    shape = f"float[1,3,{side},{side}]"
    graph = f'<ir_version: 8, opset_import: ["": 18]> g ({shape} x) => ({shape} y) {{ y = Identity(x) }}'
    onnx.save(onnx.parser.parse_model(graph), frame.parent / "identity.onnx")
    (frame.parent / "stages.yaml").write_text(f"before: [{stages}]", encoding="utf-8")
    attached = attach(frame.parent / "identity.onnx", frame.parent / "stages.yaml", frame.parent)
    pixels = np.load(frame)
    cv2.setNumThreads(threads)
    return contest(attached, frame, threads, lambda: peer(pixels))


def stream_memory(folder: Path) -> None:
    sample = ROOT / "resources" / "sample" / "detector"
    model = attach(sample / "detector.onnx", sample / "processing.yaml", folder)
    scene = cv2.resize(np.asarray(cv2.imread(str(sample / "images" / "scene_01.jpg"))), (320, 240))
    writer = cv2.VideoWriter(str(folder / "long.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 240))
    for shift in range(10_000):
        writer.write(np.roll(scene, shift, axis=1))
    writer.release()
    rows = []
    for frames in (1_000, 10_000):
        options: list[str | Path] = ["--frames", str(frames), "--results", folder / "frames.csv", "--json"]
        run = run_process([NETSMITH, "run", model, folder / "long.avi", *options])
        rows.append([json.loads(run.stdout)["streams"][0]["frames"], run.peak_mb])
    print_table(["Frames", "Peak MB"], rows)


def speed(folder: Path, threads: int) -> None:
    frame = folder / "frame.npy"
    data = data_folder()
    source = data / "images/photos/astronaut.png" if data else ROOT / "resources/sample/images/star_1.jpg"
    np.save(frame, cv2.resize(np.asarray(cv2.imread(str(source), cv2.IMREAD_COLOR_RGB)), (1920, 1080)))

    models = {"MobileNetV2, `imagenet`": (model_path("mobilenet_v2"), "imagenet")}
    if data:
        models["YOLOX-nano, `yolox`"] = (data / "models" / "yolox_nano.onnx", "yolox")
    rows = [[name, *end_to_end(model, preset, frame, threads)] for name, (model, preset) in models.items()]
    print_table(["1080p to the answer", "Netsmith ms", "ONNX Runtime ms", "Speed-up"], rows)

    crop = f"crop, {{normalize: {{divide: 255, mean: {MEAN.tolist()}, std: {STD.tolist()}}}}}"
    cases: dict[str, tuple[int, str, Callable[[np.ndarray], object]]] = {
        "Letterbox to 416, BGR": (416, "{letterbox: {placement: top_left}}, {color: {to: bgr}}", letterbox_in_opencv),
        "Resize, crop, normalize": (
            224,
            f"{{resize: {{mode: short_side, size: 256}}}}, {crop}",
            lambda pixels: crop_in_opencv(pixels, cv2.INTER_LINEAR),
        ),
        "The same, antialiased (OpenCV: area)": (
            224,
            f"{{resize: {{mode: short_side, size: 256, antialias: true}}}}, {crop}",
            lambda pixels: crop_in_opencv(pixels, cv2.INTER_AREA),
        ),
    }
    rows = [[name, *stages_alone(*case, frame, threads)] for name, case in cases.items()]
    print_table(["Stages from 1080p", "Netsmith ms", "OpenCV ms", "Speed-up"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", choices=["speed", "memory"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "memory":
            speed(Path(folder), arguments.threads)
        if arguments.only != "speed":
            stream_memory(Path(folder))


if __name__ == "__main__":
    main()
