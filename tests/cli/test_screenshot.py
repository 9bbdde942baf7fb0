"""`netsmith-gui --screenshot`."""

import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from conftest import PROGRAM


@pytest.fixture
def gui(tmp_path):
    def run(*arguments):
        settings = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
        command = [PROGRAM.with_name("netsmith-gui"), *arguments]
        return subprocess.run(
            command, env=os.environ | settings, capture_output=True, encoding="utf-8", timeout=300, check=False
        )

    return run


def coloured_pixels_in_the_graph(path):
    picture = Image.open(path).convert("HSV")
    assert picture.size == (1366, 768)
    return int((np.asarray(picture)[120:700, 260:1000, 1] > 60).sum())


def test_the_sample_is_drawn(gui, sample, tmp_path):
    assert gui(sample / "shapes.onnx", "--screenshot", tmp_path / "out.png").returncode == 0
    assert coloured_pixels_in_the_graph(tmp_path / "out.png") > 2000


def test_every_real_model_is_drawn(gui, data, tmp_path):
    models = sorted((data / "models").glob("*.onnx"))
    assert models
    for model in models:
        picture = tmp_path / f"{model.stem}.png"
        done = gui(model, "--screenshot", picture)
        assert done.returncode == 0, done.stderr
        graph = np.asarray(Image.open(picture).convert("L"))[120:700, 260:1000]
        assert (graph < 128).sum() > 500, model.name


@pytest.mark.parametrize("content", [None, b"not a model"])
def test_a_file_that_cannot_be_opened_fails_with_its_name(gui, tmp_path, content):
    if content:
        (tmp_path / "bad.onnx").write_bytes(content)
    done = gui(tmp_path / "bad.onnx", "--screenshot", tmp_path / "out.png")
    assert done.returncode == 1
    assert "bad.onnx" in done.stderr
    assert not (tmp_path / "out.png").exists()


def test_an_unknown_option_is_misuse(gui):
    done = gui("--colour")
    assert done.returncode == 2
    assert "colour" in done.stderr
