"""What the benchmarks share: paths, models, timing and tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / ".deps" / "models"
NETSMITH = ROOT / "build" / "release" / "bin" / "netsmith"
NETSMITH_GUI = NETSMITH.with_name("netsmith-gui")

ARCHITECTURES = (
    "vgg16",
    "resnet18",
    "resnet50",
    "mobilenet_v2",
    "mobilenet_v3_large",
    "efficientnet_b0",
    "squeezenet1_1",
    "convnext_tiny",
    "swin_t",
    "vit_b_16",
)


def model_path(name: str) -> Path:
    """The file of a model that export_models.py knows, such as `swin_t.dynamo`, exported on first use."""
    path = MODELS / f"{name}.onnx"
    if not path.exists():
        subprocess.run(
            [sys.executable, Path(__file__).with_name("export_models.py"), name],
            check=True,
        )
    return path


def data_folder() -> Path | None:
    """The folder of real models and images, if there is one."""
    folder = os.environ.get("NETSMITH_TEST_DATA")
    return Path(folder) if folder else None


def elapsed(action: Callable[[], object]) -> float:
    """Seconds that one call takes."""
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def interleaved(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The median of each contender's own measurements. They take turns, so a change of load hits all alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            samples[name].append(measure())
    return {name: statistics.median(values) for name, values in samples.items()}


@dataclass(frozen=True)
class ProcessRun:
    seconds: float
    peak_mb: float
    stdout: str


# Linux counts a parent's memory into its child's peak, so a bare interpreter stands between the two.
LAUNCHER = """
import resource, signal, subprocess, sys, time
report, timeout, *command = sys.argv[1:]
start = time.perf_counter()
child = subprocess.Popen(command)
signal.signal(signal.SIGALRM, lambda *_: child.kill())
signal.setitimer(signal.ITIMER_REAL, float(timeout))
status = child.wait()
with open(report, "w") as file:
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=file)
sys.exit(status != 0)
"""


def run_process(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    timeout: float = 600,
) -> ProcessRun:
    """Runs a command with `env` added to the environment. Raises TimeoutExpired, or RuntimeError if it fails."""
    with tempfile.NamedTemporaryFile("r") as report:
        result = subprocess.run(
            [
                sys.executable,
                "-I",
                "-S",
                "-c",
                LAUNCHER,
                report.name,
                str(timeout),
                *command,
            ],
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds, peak_kib = map(float, report.read().split() or (0, 0))
    if seconds >= timeout:
        raise subprocess.TimeoutExpired(command, timeout)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return ProcessRun(seconds, peak_kib * 1024 / 1e6, result.stdout)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, with floats to two decimals."""
    cells = [[f"{value:.2f}" if isinstance(value, float) else str(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print(
            "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |",
            flush=True,
        )
