"""The graph view against Netron: time to a drawn graph, memory, frame times, edits, and edge crossings."""

import argparse
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Playwright, sync_playwright

from harness import NETSMITH_GUI, ProcessRun, data_folder, model_path, print_table, run_process
from netron_peer import opened_in_netron
from svg_geometry import count_crossings

BUILD = NETSMITH_GUI.parents[1]
PICTURES = BUILD / "viewer"
OFFSCREEN = {"QT_QPA_PLATFORM": "offscreen"}
REAL_MODELS = ("yolox_nano", "silero_vad", "yunet_n_dynamic", "ultraface_rfb_320", "ppocr_v3_det_en")


def open_in_netsmith(model: Path) -> ProcessRun:
    return run_process([NETSMITH_GUI, model, "--screenshot", PICTURES / f"{model.stem}.netsmith.png"], OFFSCREEN)


def probe(what: str, model: Path) -> str:
    return run_process([NETSMITH_GUI.with_name("viewer_probe"), what, model], OFFSCREEN).stdout


def build_probe() -> None:
    cache = (BUILD / "CMakeCache.txt").read_text().splitlines()
    cmake = next(line.partition("=")[2] for line in cache if line.startswith("CMAKE_COMMAND:"))
    with_linker = {**os.environ, "PATH": f"{Path(cmake).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        [cmake, "--build", BUILD, "--target", "viewer_probe"], check=True, stdout=sys.stderr, env=with_linker
    )


def opening(playwright: Playwright, rounds: int) -> None:
    rows = []
    for name in ("resnet50", "vgg16", "swin_t", "deep_3000"):
        ours, theirs, pages = [], [], []
        for _ in range(rounds):
            ours.append(open_in_netsmith(model_path(name)))
            with opened_in_netron(playwright, model_path(name)) as netron:
                theirs.append(netron.seconds)
                pages.append(netron.page_seconds)
            print(f"{name}: {ours[-1].seconds:.2f} s against {theirs[-1]:.2f} s", file=sys.stderr)
        seconds = statistics.median(run.seconds for run in ours)
        whole, page = statistics.median(theirs), statistics.median(pages)
        rows.append(
            (name, seconds, round(max(run.peak_mb for run in ours)), whole, whole / seconds, page, page / seconds)
        )
    print_table(("Model", "Netsmith, s", "Peak, MB", "Netron, s", "Ratio", "Netron's page alone, s", "Ratio"), rows)


def scale(_: Playwright, rounds: int) -> None:
    rows = []
    for name in ("swin_t", "deep_10000", "deep_100000"):
        runs = [open_in_netsmith(model_path(name)) for _ in range(rounds)]
        frames = defaultdict(list)
        for line in probe("pan", model_path(name)).splitlines():
            zoom, milliseconds = line.split()
            frames[zoom].append(float(milliseconds))
        rows.append(
            (
                name,
                statistics.median(run.seconds for run in runs),
                round(max(run.peak_mb for run in runs)),
                statistics.median(map(float, probe("layout", model_path(name)).split())),
                len(frames),
                max(map(statistics.median, frames.values())),
                max(map(max, frames.values())),
            )
        )
    header = (
        "Model",
        "Open, s",
        "Peak, MB",
        "Layout, ms",
        "Zooms",
        "Frame at the slowest zoom, ms",
        "Slowest frame, ms",
    )
    print_table(header, rows)


def editing(_: Playwright, _rounds: int) -> None:
    rows = []
    for name in ("deep_10000", "deep_100000"):
        times = [float(word) for word in probe("edit", model_path(name)).split()]
        rows.append((name, statistics.median(times), max(times)))
    print_table(("Model", "Edit until painted, ms", "Slowest, ms"), rows)


def drawing(playwright: Playwright, _rounds: int) -> None:
    models = [model_path(name) for name in ("resnet50", "vit_b_16", "swin_t")]
    if data := data_folder():
        models += [data / "models" / f"{name}.onnx" for name in REAL_MODELS]
    else:
        print("NETSMITH_TEST_DATA is not set, so these are left out:", *REAL_MODELS, file=sys.stderr)
    rows = []
    for model in models:
        open_in_netsmith(model)
        with opened_in_netron(playwright, model) as netron:
            netron.page.screenshot(path=PICTURES / f"{model.stem}.netron.png")
            theirs = netron.edges()
        rows.append((model.stem, count_crossings(probe("edges", model)), count_crossings(theirs)))
    print_table(("Model", "Crossings in Netsmith", "Crossings in Netron"), rows)
    print(f"Screenshots of both are in {PICTURES}", file=sys.stderr)


PARTS: dict[str, Callable[[Playwright, int], None]] = {
    part.__name__: part for part in (opening, scale, editing, drawing)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all of them if none is named")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    build_probe()
    PICTURES.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        for part in arguments.parts or PARTS:
            PARTS[part](playwright, arguments.rounds)
            print()


if __name__ == "__main__":
    main()
