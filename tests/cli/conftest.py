"""Fixtures of the command-line tests."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build" / "release" / "bin" / "netsmith"


class Result(subprocess.CompletedProcess):
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def netsmith():
    """Runs the program, and fails the test unless it exits with `status`. `status=None` accepts any but a crash."""

    def run(*arguments, status=0, **options):
        command = [str(word) for word in (PROGRAM, *arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, check=False, **options)
        expected = (0, 1, 2) if status is None else (status,)
        assert done.returncode in expected, f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}"
        return Result(command, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def program():
    """The program's path, for tests that start it in a way of their own."""
    return PROGRAM


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set; see docs/building.md")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    """The folder of real models, images and labels."""
    return folder_from("NETSMITH_TEST_DATA")


@pytest.fixture(scope="session")
def node_tests():
    """The folder of ONNX's node tests."""
    return folder_from("NETSMITH_NODE_TESTS")


@pytest.fixture(scope="session")
def sample():
    """The folder of the sample project."""
    return ROOT / "resources" / "sample"


def forbid_skip(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("NETSMITH_REQUIRE_DATA") == "1":
        report.outcome = "failed"
        report.longrepr = f"NETSMITH_REQUIRE_DATA=1 lets no test skip. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip((yield))
