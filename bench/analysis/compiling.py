"""Runs a compiler on some text, and measures it."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CUTLASS = ROOT / "build/deps/cutlass/include"
COMMANDS = {
    "g++": ["g++", "-x", "c++", "-fsyntax-only"],
    "clang++": ["clang++", "-x", "c++", "-fsyntax-only"],
    "nvcc": ["nvcc", "-x", "cu", "-arch=sm_90", "-c", "-o", os.devnull],
}


@dataclass(frozen=True)
class Source:
    text: str
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, order=True)
class Usage:
    seconds: float
    megabytes: float
    errors: str  # what the compiler printed, if it failed


def including_cute(cutlass: Path) -> Source | None:
    """The yardstick, since most users of this library already pay for it. None if its headers are missing."""
    nvcc = shutil.which("nvcc")
    if nvcc is None or not (cutlass / "cute").is_dir():
        return None
    cuda = Path(nvcc).resolve().parents[1] / "include"
    text = "#include <cute/layout.hpp>\n#include <cute/swizzle.hpp>\n"
    return Source(text, (f"-I{cutlass}", f"-I{cuda}", f"-I{cuda / 'cccl'}"))


def compile_once(compiler: str, source: Source, flags: list[str]) -> Usage:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file, tempfile.TemporaryFile("w+") as log:
        file.write(source.text)
        file.flush()
        command = [*COMMANDS[compiler], "-std=c++17", "-w", f"-I{ROOT / 'include'}", *flags, *source.flags, file.name]
        _, status, used = os.wait4(subprocess.Popen(command, stdout=log, stderr=log).pid, 0)
        log.seek(0)
        errors = f"{compiler} failed:\n{log.read()}" if status != 0 else ""
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, errors)
