"""Simplification beside OnnxSlim and onnxsim: nodes left, time and peak memory, each from file to file.

With no argument it runs every table. Arguments choose some: nodes, speed, deep.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

from harness import ARCHITECTURES, NETSMITH, ProcessRun, data_folder, model_path, print_table, run_process

PEERS = {
    "OnnxSlim": "import onnxslim, sys; onnxslim.slim(sys.argv[1], sys.argv[2])",
    "onnxsim": "import onnx, onnxsim, sys; onnx.save(onnxsim.simplify(sys.argv[1])[0], sys.argv[2])",
}


def count_nodes(graph: onnx.GraphProto) -> int:
    """Those of subgraphs too."""
    return sum(1 + sum(count_nodes(each.g) for each in node.attribute if each.HasField("g")) for node in graph.node)


def nodes_in(path: Path) -> int:
    return count_nodes(onnx.load(path, load_external_data=False).graph)


def ours(model: Path, output: Path, *options: str, replace: bool = False) -> ProcessRun:
    if not replace:
        output.unlink(missing_ok=True)
    return run_process([NETSMITH, "convert", model, "-o", output, "--simplify", *options])


def peer(name: str, model: Path, output: Path) -> ProcessRun | None:
    """Nothing if it fails, or takes more than two minutes."""
    output.unlink(missing_ok=True)
    try:
        return run_process([sys.executable, "-c", PEERS[name], model, output], timeout=120)
    except (RuntimeError, subprocess.TimeoutExpired):
        return None


def compare_nodes(output: Path) -> None:
    data = data_folder()
    models = sorted((data / "models").glob("*.onnx")) if data else []
    models += [model_path(name + exporter) for name in ARCHITECTURES for exporter in ("", ".dynamo")]
    rows = []
    for model in models:
        report = ours(model, output).stdout
        onnx.checker.check_model(output, full_check=True)
        verdict = "not verified" if "Not verified" in report else "unchanged" if "No rule" in report else "verified"
        row = [model.stem, nodes_in(model), nodes_in(output), verdict]
        rows.append(row + [nodes_in(output) if peer(name, model, output) else "fails" for name in PEERS])
    print_table(["Model", "Before", "Netsmith", "Proof", *PEERS], rows)


def cost(run: ProcessRun | None) -> str:
    return f"{run.seconds:.2f} s, {run.peak_mb:.0f} MB" if run else "fails"


def compare_speed(output: Path) -> None:
    rows = []
    for name in ("vit_b_16", "swin_t"):
        model = model_path(name)
        peers = [peer(each, model, output) for each in PEERS]
        fastest = min(run.seconds for run in peers if run)
        runs = [
            sorted((ours(model, output, *options, replace=replace) for _ in range(3)), key=lambda run: run.seconds)[1]
            for options, replace in (([], False), (["--no-verify"], False), (["--no-verify"], True))
        ]
        rows.append([name, *map(cost, peers), *(f"{cost(run)} ({fastest / run.seconds:.1f}x)" for run in runs)])
    print_table(["Model", *PEERS, "Netsmith", "--no-verify", "The same, over an old file"], rows)


def measure_deep(output: Path) -> None:
    rows = []
    for name in ("deep_10000", "deep_100000"):
        model = model_path(name)
        run = ours(model, output, "--no-verify")
        rows.append([name, nodes_in(model), nodes_in(output), cost(run)])
    print_table(["Model", "Before", "After", "--no-verify"], rows)


def main() -> None:
    tables = {"nodes": compare_nodes, "speed": compare_speed, "deep": measure_deep}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or tables:
            tables[name](Path(folder) / "simplified.onnx")
            print()


if __name__ == "__main__":
    main()
