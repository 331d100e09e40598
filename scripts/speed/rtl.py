"""RTL in a cluster, beside the same build in a bare loop."""

import subprocess

from speed.harness import ROOT, Benchmark, Simulator


def rtl_rates(simulator: Simulator, block: str) -> tuple[float, float]:
    """Cycles per CPU second in a cluster of two nodes, and in a bare loop over the same inputs."""
    build = ROOT / "build"
    subprocess.run([ROOT / "scripts" / "test", "--show-only"], check=True,
                   capture_output=True)
    bare = subprocess.run([build / "bin" / "rtl_rate", block], check=True, capture_output=True)
    document = simulator.run(
        f"bench apenet-plus bandwidth --sizes 256KiB --set topology.dims=2 --set rtl.{block}=all")
    return document["counters"]["rtl_cycles"] / document["cost"]["cpu_s"], float(bare.stdout)


def rtl_benchmarks(block: str) -> list[Benchmark]:
    def share(simulator: Simulator) -> float:
        harness, bare = rtl_rates(simulator, block)
        return harness / bare

    return [Benchmark(f"RTL {block}", "M cycles per CPU s", lambda s: rtl_rates(s, block)[0] / 1e6),
            Benchmark(f"RTL {block}, share", "x a bare loop", share, at_least=0.5)]


def models_beside_rtl(simulator: Simulator) -> float:
    """The cost of a 4x4x4 run with one node's links in RTL, less that of their cycles."""
    command = "traffic apenet-plus --load 0.05 --duration 2ms --set topology.dims="
    alone = simulator.run(command + "2x2x2 --set rtl.link=[0]")
    per_cycle = ((alone["cost"]["cpu_s"] - simulator.cost("cpu_s", command + "2x2x2"))
                 / alone["counters"]["rtl_cycles"])
    mixed = simulator.run(command + "4x4x4 --set rtl.link=[0]")
    models = mixed["cost"]["cpu_s"] - per_cycle * mixed["counters"]["rtl_cycles"]
    return float(models / simulator.cost("cpu_s", command + "4x4x4"))


BENCHMARKS = [
    *(benchmark for block in ("link", "router", "dma") for benchmark in rtl_benchmarks(block)),
    Benchmark("models beside RTL", "x their own time", models_beside_rtl, at_most=1.25),
]
