"""The network alone: beside BookSim 2, as it grows, and over ranks."""

import re
import statistics
import sys
import time
from functools import cache

from speed.harness import REPEATS, ROOT, Benchmark, Simulator, run_tool

LOAD = 0.2
WORD_BYTES = 16
WORD_NS = {"textbook": 1.0, "apenet-plus": 160 / 34}

# About 512 nodes each: the settings, the mean hops of uniform traffic, and a load below saturation.
OTHER_TOPOLOGIES = {
    "mesh": ("dims=8x8x8", 7.9, 0.1),
    "hypercube": ("dimension=9", 6.5, 0.2),
    "fat-tree": ("radix=32 levels=2", 3.9, 0.2),
    "dragonfly": ("groups=16 routers_per_group=8 nodes_per_router=4", 4.6, 0.2),
}


def uniform(preset: str, radix: int, words: int, hops: float) -> str:
    """A run of about so many packet-hops. Each link is as busy as on 8x8x8 at LOAD."""
    load = LOAD * 8 / radix
    duration = hops * words / (load * radix**3 * 0.75 * radix) * WORD_NS[preset]
    command = (f"traffic {preset} --set topology.dims={radix}x{radix}x{radix} --load {load} "
               f"--payload {(words - 2) * WORD_BYTES} --warmup 0ns --duration {duration:.0f}ns")
    if preset != "textbook":
        return command
    return (f"{command} --set nic.max_payload={(words - 2) * WORD_BYTES} "
            f"--set link.buffer={4 * words * WORD_BYTES}")


@cache
def our_rate(simulator: Simulator, preset: str, radix: int, words: int = 18) -> float:
    """Packet-hops per CPU second of the whole process: building and training count too."""
    return hop_rate(simulator, uniform(preset, radix, words, 2e6 if radix == 8 else 6e6))


def hop_rate(simulator: Simulator, command: str) -> float:
    runs = (simulator.run(command) for _ in range(REPEATS))
    return float(statistics.median(run["counters"]["packet_hops"] / run["cost"]["cpu_s"]
                                   for run in runs))


def booksim_run(program: str, words: int) -> float:
    """Every cycle is credited with the full load, those of the drain too."""
    # BookSim ends with a status other than 0 when all is well.
    text, seconds = run_tool(program, str(ROOT / "tests" / "benchmarks" / "booksim.cfg"), "k=8",
                             f"packet_size={words}", f"vc_buf_size={4 * words}",
                             f"injection_rate={LOAD}", f"sample_period={400 + 2 * words}",
                             checked=False)
    cycles = re.search(r"Time taken is (\d+) cycles", text)
    routers = re.findall(r"Hops average = ([\d.]+)", text)
    if cycles is None or not routers:
        sys.exit(f"{program} did not finish as BookSim 2 does:\n{text[-500:]}")
    return int(cycles[1]) * 8**3 * LOAD / words * (float(routers[-1]) - 1) / seconds


@cache
def booksim_rate(simulator: Simulator, words: int) -> float:
    """Its best run, since its time varies much."""
    assert simulator.booksim is not None
    return max(booksim_run(simulator.booksim, words) for _ in range(REPEATS))


def beside_booksim(words: int, target: float) -> list[Benchmark]:
    name = f"traffic, {words} words"
    return [Benchmark(name, "M hops per CPU s", lambda s: our_rate(s, "textbook", 8, words) / 1e6),
            Benchmark(f"{name}, BookSim", "hops per CPU s", lambda s: booksim_rate(s, words),
                      needs_booksim=True),
            Benchmark(f"{name}, gain", "x BookSim's speed",
                      lambda s: our_rate(s, "textbook", 8, words) / booksim_rate(s, words),
                      at_least=target, needs_booksim=True)]


def at_scale(preset: str) -> Benchmark:
    return Benchmark(f"traffic, {preset} 32^3", "x the cost of 8^3",
                     lambda s: our_rate(s, preset, 8) / our_rate(s, preset, 32), at_most=4)


def beside_torus(kind: str) -> Benchmark:
    """With the packets and buffers of the 8x8x8 `textbook` torus, and as many packet-hops."""
    keys, hops, load = OTHER_TOPOLOGIES[kind]
    settings = "".join(f" --set topology.{key}" for key in (f"kind={kind}", *keys.split()))
    command = (f"traffic textbook{settings} --load {load} --payload 256 --warmup 0ns "
               f"--duration {2e6 * 18 / (load * 512 * hops):.0f}ns "
               f"--set nic.max_payload=256 --set link.buffer={4 * 18 * WORD_BYTES}")
    return Benchmark(f"traffic, {kind}", "x the torus's cost",
                     lambda s: our_rate(s, "textbook", 8) / hop_rate(s, command), at_most=2)


@cache
def largest(simulator: Simulator) -> dict[str, float]:
    return dict(simulator.run("traffic apenet-plus --set topology.dims=48x48x48 --load 0.02 "
                              "--warmup 0ns --duration 5us")["cost"])


def rank_gain(simulator: Simulator, preset: str) -> float:
    """By the wall clock, with the start of mpirun."""
    def seconds(ranks: int) -> float:
        begun = time.monotonic()
        simulator.run(uniform(preset, 16, 18, 6e6), ranks=ranks)
        return time.monotonic() - begun

    return seconds(1) / seconds(2)


def over_ranks(preset: str) -> Benchmark:
    return Benchmark(f"traffic, {preset} ranks", "x as fast on 2",
                     lambda s: rank_gain(s, preset), at_least=1.5)


def traffic_growth(simulator: Simulator) -> float:
    command = "traffic apenet-plus --set topology.dims=4x4x4 --load 0.3 --duration "
    short, long = (simulator.cost("peak_rss_mib", command + time) for time in ("200us", "2ms"))
    return long / short


BENCHMARKS = [
    *beside_booksim(18, 50),
    *beside_booksim(258, 500),
    Benchmark("traffic, apenet-plus", "x textbook's cost",
              lambda s: our_rate(s, "textbook", 8) / our_rate(s, "apenet-plus", 8), at_most=2),
    *(beside_torus(kind) for kind in OTHER_TOPOLOGIES),
    *(at_scale(preset) for preset in WORD_NS),
    Benchmark("traffic, 48^3, memory", "MiB", lambda s: largest(s)["peak_rss_mib"], at_most=10240),
    Benchmark("traffic, 48^3, time", "s", lambda s: largest(s)["wall_s"], at_most=120),
    *(over_ranks(preset) for preset in WORD_NS),
    Benchmark("traffic, 10x longer", "x the memory", traffic_growth, at_most=1.1),
]
