"""The RV32 core, beside QEMU."""

import sys
import tempfile

from speed.harness import ROOT, Benchmark, Simulator, run_tool

RV32_CLUSTER = "run apenet-plus --set host.cpu=rv32 --set topology.dims=4x4x4"


def run_kernel(simulator: Simulator, kernel: str) -> tuple[float, float, int]:
    """Our CPU time and QEMU's for one ELF file, and its instructions."""
    with tempfile.TemporaryDirectory() as folder:
        elf = f"{folder}/{kernel}.elf"
        # The data has pages of its own, because QEMU is slow at stores to a page with code.
        run_tool("riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-O2", "-mno-relax",
                 "-ffreestanding", "-nostdlib", f"-DKERNEL={kernel}", "-o", elf,
                 "-Wl,-N,-Ttext=0x80000000,-Tdata=0x80002000,--no-warn-rwx-segments",
                 str(ROOT / "tests" / "benchmarks" / "cpu_bound.c"))
        checksum, theirs = run_tool(simulator.qemu, "-M", "virt", "-bios", "none", "-nodefaults",
                                    "-display", "none", "-serial", "stdio", "-kernel", elf)
        ours = simulator.run("run dnp --set host.cpu=rv32 --set topology.dims=1 --time-limit 100s",
                             file=elf)
    if ours["results"][0]["console"] != checksum:
        sys.exit(f"{kernel}: QEMU printed {checksum!r}, and apevp "
                 f"{ours['results'][0]['console']!r}")
    return ours["cost"]["cpu_s"], theirs, ours["counters"]["host_instructions"]


def core_benchmarks(kernel: str) -> list[Benchmark]:
    def rates(simulator: Simulator) -> tuple[float, float]:
        """In millions of instructions per CPU second, without the cost of starting."""
        our_start, their_start, _ = run_kernel(simulator, "empty")
        ours, theirs, instructions = run_kernel(simulator, kernel)
        return instructions / 1e6 / (ours - our_start), instructions / 1e6 / (theirs - their_start)

    def share(simulator: Simulator) -> float:
        ours, theirs = rates(simulator)
        return ours / theirs

    return [Benchmark(f"RV32 {kernel}", "M instr. per CPU s", lambda s: rates(s)[0]),
            Benchmark(f"RV32 {kernel}, share", "x QEMU's speed", share, at_least=0.1)]


BENCHMARKS = [
    *(benchmark for kernel in ("crc", "sort", "matrix", "chase", "calls")
      for benchmark in core_benchmarks(kernel)),
    Benchmark("RV32 4x4x4, time", "CPU s", lambda s: s.cost("cpu_s", RV32_CLUSTER), at_most=20),
    Benchmark("RV32 4x4x4, memory", "MiB", lambda s: s.cost("peak_rss_mib", RV32_CLUSTER),
              at_most=1024),
]
