"""The engines that `cpu` is compared with. As a program, it loads a model, runs it once, and prints the cost."""

import json
import resource
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import openvino

Run = Callable[[], object]


def random_input(shape: Sequence[int], element: str) -> np.ndarray:
    random = np.random.default_rng(0)
    return random.integers(0, 256, shape, np.uint8) if element == "uint8" else random.standard_normal(shape, np.float32)


def load_onnxruntime(path: Path, x: np.ndarray, threads: int) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    feeds = {session.get_inputs()[0].name: x}
    return lambda: session.run(None, feeds)


def load_openvino(path: Path, x: np.ndarray, threads: int) -> Run:
    core = openvino.Core()
    model = core.read_model(path)
    model.reshape(list(x.shape))
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer([x], share_inputs=True)


PEERS = {"ONNX Runtime": load_onnxruntime, "OpenVINO": load_openvino}


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main() -> None:
    """What Python and the imports cost is left out."""
    peer, path, threads, element, *shape = sys.argv[1:]
    x = random_input([int(size) for size in shape], element)
    before = peak_mb()
    start = time.perf_counter()
    PEERS[peer](Path(path), x, int(threads))()
    print(json.dumps({"ms": 1000 * (time.perf_counter() - start), "mb": peak_mb() - before}))


if __name__ == "__main__":
    main()
