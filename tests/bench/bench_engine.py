"""Times the `cpu` engine, ONNX Runtime and OpenVINO in turns, and prints how many times faster `cpu` is.

A model is a torchvision architecture, ARCH.int8 for its quantized form, ARCH.PRESET for its end-to-end form on a
1080p frame, or the name of a file in the folder of real models.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import onnx
from onnxruntime import quantization

from engine_peers import PEERS, Run, random_input
from harness import (
    ARCHITECTURES,
    MODELS,
    NETSMITH,
    ROOT,
    data_folder,
    elapsed,
    interleaved,
    model_path,
    print_table,
    run_process,
)

QUANTIZED = ("resnet18.int8", "resnet50.int8", "mobilenet_v2.int8")
REAL = (
    "ultraface_rfb_320",
    "yunet_n_dynamic",
    "yolox_nano",
    "selfie_segmentation",
    "super_resolution_x3",
    "ppocr_v3_det_en",
    "mnist_cntk",
    "mnist_pytorch",
    "yolox_nano.yolox",
)
FRAME = [1080, 1920, 3]
OPEN_SIZE = 320

# Twelve chains of multiply-adds, enough to fill the pipelines. Prints GFLOP/s of one core.
PEAK_PROGRAM = """
#include <stdio.h>
#include <time.h>
typedef float Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
int main(int count, char** arguments) {
    const long steps = 50000000;
    Vector factor = (Vector){} + 0.5f * count, sums[12];
    for (int i = 0; i < 12; ++i) sums[i] = factor * (float)i;
    const clock_t start = clock();
    for (long step = 0; step < steps; ++step)
        _Pragma("GCC unroll 12") for (int i = 0; i < 12; ++i) sums[i] = sums[i] * factor + factor;
    const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    for (int i = 1; i < 12; ++i) sums[0] += sums[i];
    printf("%f %f", steps * 12 * 2 * (sizeof(Vector) / 4) / seconds / 1e9, sums[0][0]);
}
"""


@dataclass(frozen=True)
class Case:
    path: Path
    name: str
    element: str
    shape: list[int]


def netsmith(*arguments: str | Path) -> Any:
    return json.loads(run_process([NETSMITH, *arguments, "--json"]).stdout)


def fma_peak(threads: int) -> float:
    """GFLOP/s."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "peak"
        compiler: list[str | Path] = [
            ROOT / ".deps" / "main" / "bin" / "gcc",
            "-O2",
            "-march=native",
            "-x",
            "c",
            "-",
            "-o",
            program,
        ]
        subprocess.run(compiler, input=PEAK_PROGRAM, text=True, check=True)
        return threads * float(run_process([program]).stdout.split()[0])


class Noise:
    """Calibration data. The ranges do not matter to the speed."""

    def __init__(self) -> None:
        self.samples = iter([{"input": random_input([1, 3, 224, 224], "float32")}])

    def get_next(self) -> Any:
        return next(self.samples, None)


def quantized(architecture: str) -> Path:
    """By ONNX Runtime's quantizer, with 7-bit weights, which saturate in no engine."""
    path = MODELS / f"{architecture}.int8.onnx"
    if not path.exists():
        quantization.quantize_static(
            model_path(architecture),
            path,
            Noise(),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
    return path


def find_model(name: str, scratch: Path) -> Path:
    base, _, form = name.rpartition(".")
    folder = data_folder()
    if folder and (folder / "models" / f"{name}.onnx").exists():
        return folder / "models" / f"{name}.onnx"
    if form == "int8":
        return quantized(base)
    if form in ("imagenet", "yolox"):
        netsmith("attach", find_model(base, scratch), "--processing", form, "-o", scratch / f"{name}.onnx")
        return scratch / f"{name}.onnx"
    return model_path(name)


def make_case(name: str, options: argparse.Namespace, scratch: Path) -> Case:
    path = find_model(name, scratch)
    (first,) = netsmith("inspect", path)["inputs"]
    if first["type"] == "uint8":
        return Case(path, first["name"], "uint8", FRAME)
    shape = [size if isinstance(size, int) else OPEN_SIZE if axis else 1 for axis, size in enumerate(first["shape"])]
    if options.batch or options.size:
        shape = [options.batch or 1, shape[1], *(options.size or shape[2:])]
        model = onnx.load(path)
        for port in (*model.graph.input[:1], *model.graph.output):
            for axis, dim in enumerate(port.type.tensor_type.shape.dim):
                dim.dim_param = f"{port.name}{axis}"
        for dim, size in zip(model.graph.input[0].type.tensor_type.shape.dim, shape, strict=True):
            dim.dim_value = size
        del model.graph.value_info[:]
        path = scratch / "resized.onnx"
        onnx.save(model, path)
    return Case(path, first["name"], first["type"], shape)


def profile_command(case: Case, threads: int, runs: int) -> list[str | Path]:
    shape = f"{case.name}={'x'.join(map(str, case.shape))}"
    return [NETSMITH, "profile", case.path, "--shape", shape, "--threads", str(threads), "--runs", str(runs), "--json"]


def time_peer(run: Run, runs: int) -> float:
    run()
    median = statistics.median(elapsed(run) for _ in range(runs))
    # Its threads spin for a while, and must not hinder the next engine.
    time.sleep(0.1)
    return 1000 * median


def speed_row(name: str, case: Case, options: argparse.Namespace, peak: float) -> list[Any]:
    x = random_input(case.shape, case.element)
    peers = {peer: load(case.path, x, options.threads) for peer, load in PEERS.items()}
    runs = max(3, min(100, round(200 / min(time_peer(run, 1) for run in peers.values()))))
    profile: dict[str, Any] = {}

    def time_ours() -> float:
        profile.update(json.loads(run_process(profile_command(case, options.threads, runs)).stdout))
        return float(profile["median_ms"])

    contenders: dict[str, Callable[[], float]] = {"cpu": time_ours}
    contenders.update({peer: partial(time_peer, run, runs) for peer, run in peers.items()})
    ours, *theirs = interleaved(contenders, options.rounds).values()
    macs = netsmith("inspect", case.path)["macs"] if name in ARCHITECTURES else None
    share = f"{2 * macs / (ours * 1e6) / peak:.0%}" if macs else ""
    on_host = sum(len(layer["nodes"]) for layer in profile["layers"] if layer["device"] != "cpu")
    return [name, ours, *theirs, min(theirs) / ours, share, on_host]


def start_row(name: str, case: Case, options: argparse.Namespace) -> list[Any]:
    """Each engine starts in a fresh process, with the file in the system's cache."""
    peaks: dict[str, float] = {}

    def start_ours() -> float:
        done = run_process(profile_command(case, options.threads, 1))
        peaks["cpu"] = done.peak_mb
        return float(sum(json.loads(done.stdout)[key] for key in ("load_ms", "median_ms")))

    def start_peer(peer: str) -> float:
        arguments = [peer, case.path, options.threads, case.element, *case.shape]
        cost = json.loads(
            run_process([sys.executable, Path(__file__).with_name("engine_peers.py"), *map(str, arguments)]).stdout
        )
        peaks[peer] = cost["mb"]
        return float(cost["ms"])

    contenders: dict[str, Callable[[], float]] = {"cpu": start_ours}
    contenders.update({peer: partial(start_peer, peer) for peer in PEERS})
    ours, *theirs = interleaved(contenders, options.rounds).values()
    return [name, ours, *theirs, min(theirs) / ours, round(peaks["cpu"]), round(peaks["ONNX Runtime"])]


def cases(names: list[str], options: argparse.Namespace) -> Iterator[tuple[str, Case]]:
    for name in names:
        print(name, file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            yield name, make_case(name, options, Path(scratch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", help="default: all")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each engine gets")
    parser.add_argument("--batch", type=int, help="for convolutional networks")
    parser.add_argument("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"), help="for convolutional networks")
    parser.add_argument("--only", choices=("speed", "start"), help="one of the two tables")
    options = parser.parse_args()

    if options.only != "start":
        peak = fma_peak(options.threads)
        names = options.models or [
            *ARCHITECTURES,
            *QUANTIZED,
            "mobilenet_v2.imagenet",
            *(REAL if data_folder() else ()),
        ]
        rows = [speed_row(name, case, options, peak) for name, case in cases(names, options)]
        print(f"One run, in ms, on {options.threads} threads with an FMA peak of {peak:.0f} GFLOP/s:\n")
        print_table(["Model", "cpu", *PEERS, "Speed-up", "Share of peak", "Nodes on host"], rows)
        if ratios := [row[-3] for row in rows if row[0] in ARCHITECTURES]:
            print(f"\nGeometric mean of {len(ratios)} float architectures: {statistics.geometric_mean(ratios):.2f}\n")
    if options.only != "speed":
        rows = [
            start_row(name, case, options)
            for name, case in cases(options.models or ["vgg16", "resnet50", "mobilenet_v2"], options)
        ]
        print("From the file to the first result, in ms, and peak memory:\n")
        print_table(["Model", "cpu", *PEERS, "Speed-up", "cpu MB", "ONNX Runtime MB"], rows)


if __name__ == "__main__":
    main()
