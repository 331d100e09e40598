"""Finds the RTL of each block, and runs the tools that read it."""

import argparse
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = "apevp-rtl.yaml"
PACKAGE = "ape_pkg.sv"
BLOCKS = ("link", "router", "dma")


@dataclass(frozen=True)
class Block:
    name: str
    top: str
    files: list[Path]


def give_up(reason: str) -> SystemExit:
    """Status 2 tells a job that could not be done from a design that failed it."""
    print(f"{Path(sys.argv[0]).name}: {reason}", file=sys.stderr)
    return SystemExit(2)


def run_tool(words: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """Both of the tool's streams are in `stdout`."""
    if shutil.which(words[0]) is None:
        raise give_up(f"{words[0]} is not installed")
    return subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, check=False)


def add_package_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--package", type=Path, default=ROOT / "build" / "generated" / PACKAGE,
                        help=f"the generated {PACKAGE} (default: that of the build tree)")


def copy_rtl(package: Path, folder: Path) -> None:
    """Lays the checkout's RTL out as `apevp rtl export` does, without needing apevp."""
    if not package.is_file():
        raise give_up(f"{package} is missing; build first, or give --package")
    shutil.copytree(ROOT / "rtl", folder, ignore=shutil.ignore_patterns("cosim"))
    shutil.copy(package, folder / PACKAGE)


def read_block(folder: Path, name: str) -> Block:
    entry = yaml.safe_load((folder / MANIFEST).read_text())[name]
    files: list[Path] = []
    for pattern in entry["files"]:
        found = sorted(folder.glob(pattern), key=lambda path: ("_pkg." not in path.name, path))
        if not found:
            raise give_up(f"the {name} has no file {pattern}")
        files += found
    return Block(name, entry["top"], files)


def without_comments(text: str) -> str:
    """Blanks comments and strings, so that every other character keeps its place."""
    return re.sub(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"',
                  lambda found: re.sub(r"[^\n]", " ", found[0]), text, flags=re.DOTALL)


def files_in_use(block: Block) -> list[Path]:
    """Those of the top module and of all that it uses. Each is named after its one module."""
    unvisited = {path.stem: path for path in block.files if path.name != PACKAGE}
    used = [unvisited.pop(block.top)]
    for path in used:
        names = set(re.findall(r"\w+", without_comments(path.read_text())))
        used += [unvisited.pop(name) for name in sorted(names & unvisited.keys())]
    return used
