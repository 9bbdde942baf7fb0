"""Sets Netsmith's quantizer beside ONNX Runtime's and NNCF: accuracy on validation photos, then calibration speed.

Every model is run in stock ONNX Runtime, on pre-processing and decoding that share no code with Netsmith's.
The peers' accuracy is kept in .deps/quantize, by their versions.
"""

import argparse
import json
import math
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnxruntime as ort

from harness import NETSMITH, ROOT, data_folder, model_path, print_table, run_process
from quantize_peers import PEERS
from quantize_tasks import TASKS, Answer, Task

CACHE = ROOT / ".deps" / "quantize"
PEER_SCRIPT = Path(__file__).with_name("quantize_peers.py")


def answers(task: Task, model: Path, data: Path) -> list[Answer]:
    options = ort.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = ort.InferenceSession(model, options)
    (port,) = session.get_inputs()
    kind = np.float16 if "float16" in port.type else np.float32
    prepared = np.load(task.tensors(data, "validation", CACHE), mmap_mode="r")
    return [task.decode(session.run(None, {port.name: x.astype(kind)})) for x in prepared]


def cached_answers(task: Task, name: str, data: Path) -> list[Answer]:
    """Of the float model, or of what a peer makes of it."""
    path = CACHE / f"{task.name}.{name}.ort-{version('onnxruntime')}.nncf-{version('nncf')}.json"
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            model = task.model(data)
            if name != "float":
                samples = task.tensors(data, "calibration", CACHE)
                run_process([sys.executable, PEER_SCRIPT, name, model, samples, Path(folder) / "q.onnx"], timeout=3600)
                model = Path(folder) / "q.onnx"
            path.write_text(json.dumps(answers(task, model, data)))
    found: list[Answer] = json.loads(path.read_text())
    return found


def accuracy_row(task: Task, data: Path, peers: list[str], options: list[str]) -> list[str]:
    expected = cached_answers(task, "float", data)
    output = CACHE / f"{task.name}.netsmith.onnx"
    command: list[str | Path] = [
        NETSMITH,
        "quantize",
        task.model(data),
        "--calibration",
        task.images(data, "calibration"),
    ]
    ours = run_process([*command, "--processing", task.preset, "-o", output, "--json", *options], timeout=3600)
    verdict = json.loads(ours.stdout)["verdict"]
    return [
        task.name,
        task.describe(expected, expected, data),
        task.describe(expected, answers(task, output, data), data),
        f"{100 * verdict['macs_8bit']:.1f}%",
        f"{ours.seconds:.0f} s",
        *(task.describe(expected, cached_answers(task, peer, data), data) for peer in peers),
    ]


def calibration_speed(peers: bool) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = np.random.default_rng(0).normal(size=(100, 1, 3, 224, 224)).astype(np.float32)
        np.save(folder / "all.npy", samples)
        (folder / "samples").mkdir()
        for index in range(1000):
            path = folder / "samples" / f"{index}.npy"
            if index < len(samples):
                np.save(path, samples[index])
            else:
                os.link(path.with_stem(str(index % len(samples))), path)

        for model, method, count in (
            ("resnet50", "minmax", 100),
            ("mobilenet_v2", "percentile", 100),
            ("mobilenet_v2", "percentile", 1000),
        ):
            source, output = model_path(model), folder / "q.onnx"
            command: list[str | Path] = [
                NETSMITH,
                "quantize",
                source,
                "--calibration",
                folder / "samples",
                "-o",
                output,
            ]
            ours = run_process([*command, "--samples", str(count), "--method", method, "--no-recovery"])
            row: list[object] = [model, method, count, ours.seconds, math.ceil(ours.peak_mb), "", "", ""]
            if peers and count == len(samples):
                peer = run_process([sys.executable, PEER_SCRIPT, f"ort-{method}", source, folder / "all.npy", output])
                seconds = float(peer.stdout.split()[-1])
                row[-3:] = [seconds, math.ceil(peer.peak_mb), seconds / ours.seconds]
            rows.append(row)
    print_table(["Model", "Method", "Samples", "Netsmith s", "MB", "quantize_static s", "MB", "Speed-up"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=[*TASKS, "speed"], help=f"of: {', '.join(TASKS)}, speed")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--options", default="", help="for netsmith quantize, such as --options=--adaround")
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    peers = [] if arguments.no_peers else list(PEERS)
    tasks = [TASKS[name] for name in arguments.parts if name != "speed"]
    data = data_folder()
    if tasks and data is None:
        print("Accuracy is not measured: NETSMITH_TEST_DATA names no folder of models and photos.")
    elif tasks and data is not None:
        rows = [accuracy_row(task, data, peers, arguments.options.split()) for task in tasks]
        print_table(["Model", "Float", "Netsmith", "MACs in 8 bits", "Time", *(PEERS[name] for name in peers)], rows)
    if "speed" in arguments.parts:
        calibration_speed(not arguments.no_peers)


if __name__ == "__main__":
    main()
