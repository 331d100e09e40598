"""Runs the simulator and its peers, and holds a figure to its target."""

import json
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

REPEATS = 3
ROOT = Path(__file__).resolve().parent.parent.parent
MPIRUN = ("mpirun --allow-run-as-root --oversubscribe --mca btl self,vader "
          "--mca oob_tcp_if_include lo -n")


@dataclass(frozen=True)
class Simulator:
    program: str
    qemu: str
    booksim: str | None

    def run(self, command: str, *tail: str, file: str = "", ranks: int = 1) -> dict[str, Any]:
        launcher = [*MPIRUN.split(), str(ranks)] if ranks > 1 else []
        words = [*launcher, self.program, *command.split(), *([file] if file else []),
                 "--json", "-", *(("--", *tail) if tail else ())]
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              check=False)
        if done.returncode != 0:
            sys.exit(f"{done.stderr}'{command}' ended with status {done.returncode}")
        document: dict[str, Any] = json.loads(done.stdout)
        return document

    def cost(self, name: str, command: str, *tail: str) -> float:
        return float(self.run(command, *tail)["cost"][name])


@dataclass
class Benchmark:
    name: str
    unit: str
    measure: Callable[[Simulator], float]
    at_most: float | None = None
    at_least: float | None = None
    needs_booksim: bool = False

    def verdict(self, value: float) -> tuple[bool, str]:
        if self.at_most is not None:
            return value <= self.at_most, f"at most {self.at_most:g}"
        if self.at_least is not None:
            return value >= self.at_least, f"at least {self.at_least:g}"
        return True, ""


def run_tool(*words: str, checked: bool = True) -> tuple[str, float]:
    """Its output, and the CPU time of all its threads."""
    if shutil.which(words[0]) is None:
        sys.exit(f"{words[0]} was not found; docs/reference/performance.md says where it is from")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if checked and done.returncode != 0:
        sys.exit(f"{words[0]} ended with status {done.returncode}")
    return done.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
