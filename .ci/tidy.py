"""Runs clang-tidy with the build's own flags, and skips each unit that passed before and has not changed since."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = (".clang-tidy", ".ci/tidy.py", ".ci/environment.yml", "environment.yml")
QUOTED_INCLUDE = re.compile(rb'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
GCC_ONLY_FLAGS = ("-W", "-fpch", "-fmodule", "-fdeps", "-mno-direct-extern-access", "--param=")


@cache
def direct_includes(file: Path) -> list[Path]:
    names = [name.decode() for name in QUOTED_INCLUDE.findall(file.read_bytes())]
    return [path.resolve() for name in names for path in (ROOT / name, file.parent / name) if path.is_file()]


@cache
def project_files(source: Path) -> list[Path]:
    """A source file, and the project's headers that it includes at any depth."""
    found = [source]
    for file in found:
        found.extend(header for header in direct_includes(file) if header not in found)
    return found


def clang_flags(command: str) -> list[str]:
    """A GCC command's flags, without its input, its output, its warnings and its precompiled header."""
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif word in ("-isystem", "-I", "-D"):
            flags += [word, next(words)]
        elif word.startswith("-") and not word.startswith(GCC_ONLY_FLAGS):
            flags.append(word)
    return flags


def toolchain_flags(environment: Path) -> list[str]:
    """Makes clang see the same libraries as the build's GCC."""
    target = subprocess.check_output([environment / "bin/g++", "-dumpmachine"], text=True).strip()
    sysroot = environment / target / "sysroot"
    return [
        f"--target={target}",
        f"--gcc-toolchain={environment}",
        f"--sysroot={sysroot}",
        f"-idirafter{environment}/include",
    ]


def sources_to_check(files: list[Path], compiled: list[Path]) -> list[Path]:
    """The compiled units that hold the files. Most units are a whole folder, which CMake includes into one file."""
    sources = [file for file in files if file in compiled]
    for file in files:
        candidates = (*sources, *compiled)
        user = next((source for source in candidates if file in project_files(source)), None)
        if user is not None and user not in sources:
            sources.append(user)
    return sources


def passes(source: Path, command: list[str], passed: Path) -> bool:
    key = hashlib.sha256(" ".join(command).replace(str(ROOT), "").encode())
    for file in (*(ROOT / name for name in SETTINGS), *project_files(source)):
        key.update(file.read_bytes())
    stamp = passed / key.hexdigest()
    if stamp.exists():
        return True
    start = time.monotonic()
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    findings = result.stdout + result.stderr if result.returncode else ""
    print(f"{source.relative_to(ROOT)} ({time.monotonic() - start:.0f} s)\n{findings}", end="", flush=True)
    if result.returncode == 0:
        stamp.touch()
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deps", type=Path, required=True, help="the folder of the environments")
    parser.add_argument("--build", type=Path, required=True, help="the folder of compile_commands.json")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    database = json.loads((arguments.build / "compile_commands.json").read_bytes())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    build = arguments.build.resolve()
    compiled = [
        source
        for source in commands
        if source.is_file() and (build not in source.parents or source.parent.name == "Unity")
    ]
    files = [file.resolve() for file in arguments.files]
    sources = sources_to_check(files, compiled)
    tidy = [str(arguments.deps / "lint/bin/clang-tidy"), "--quiet"]
    common_flags = ["-w", *toolchain_flags(arguments.deps / "main")]
    passed = arguments.deps / "lint/tidy-passed"
    passed.mkdir(exist_ok=True)

    def check(source: Path) -> bool:
        return passes(source, [*tidy, str(source), "--", *common_flags, *clang_flags(commands[source])], passed)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, sources)).count(False)
    print(f"{failures} of {len(sources)} units have findings.")
    unchecked = set(files).difference(*map(project_files, sources))
    for file in sorted(unchecked):
        print(f"{os.path.relpath(file)} is not part of the build. If it is new, build first with `./run test`.")
    return 1 if failures or unchecked else 0


if __name__ == "__main__":
    sys.exit(main())
