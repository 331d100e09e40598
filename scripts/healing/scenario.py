"""Draws a network, a load and faults, runs them, and judges the result."""

import json
import shlex
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from .faults import Damage, Fault, Saboteur, draw_boot_cuts, faults_of
from .graph import Graph

Document = dict[str, Any]
Settings = dict[str, object]

PATIENCE_S = 120
# With the largest payload that each takes.
PRESETS = {"apenet": 4096, "apenet-plus": 4096, "apenet-v5": 4096, "dnp": 1024, "exanet": 256,
           "textbook": 4096}
# Header, extension and footer.
OVERHEAD_BYTES = 48
LINE_CODES = {"8b10b": 8 / 10, "64b66b": 64 / 66, "none": 1}
# Over all nodes. They keep a scenario near 0.2 CPU seconds.
PACKETS = 8000
MESSAGES = 600


class Failure(Exception):
    """The program did not do what the scenario demands."""


def draw_cable_list(random: Random) -> str:
    """A ring with chords, which has no symmetry for the routes to lean on."""
    nodes = random.randint(4, 9)
    pairs = [(node, (node + 1) % nodes) for node in range(nodes)]
    order = random.sample(range(nodes), nodes)
    pairs += list(zip(order[::2], order[1::2]))[:random.randint(1, nodes // 2)]
    return "[" + ", ".join(f"node {one} node {other}" for one, other in pairs) + "]"


def draw_topology(random: Random) -> Settings:
    kinds: dict[str, list[Settings]] = {
        "torus": [{"dims": dims} for dims in
                  ("2", "5", "8", "3x3", "4x2", "4x4", "5x3", "2x2x2", "3x2x2", "3x3x2")],
        "mesh": [{"dims": dims} for dims in ("3x2", "3x3", "4x3", "2x2x2", "3x2x2")],
        "hypercube": [{"dimension": dimension} for dimension in (2, 3, 4)],
        "fat-tree": [{"radix": 4, "levels": 2}, {"radix": 4, "levels": 3},
                     {"radix": 6, "levels": 2}, {"radix": 6, "levels": 1},
                     {"radix": 6, "levels": 2, "oversubscription": 2, "nodes": 12}],
        "dragonfly": [{"groups": groups, "routers_per_group": routers, "nodes_per_router": nodes}
                      for groups, routers, nodes in ((3, 2, 2), (4, 3, 1), (5, 2, 1), (2, 4, 2))],
        "dragonfly-plus": [{"radix": 4, "groups": groups} for groups in (2, 3, 4)],
        "pdn": [{"order": order} for order in (2, 3)],
        "cables": [{"cables": draw_cable_list(random)}],
    }
    kind = random.choice(["torus", "torus", *kinds])
    shape = random.choice(kinds[kind])
    keys: Settings = {"kind": kind, **shape}
    return {f"topology.{key}": value for key, value in keys.items()}


@dataclass
class Scenario:
    program: str
    random: Random
    damage: Damage = Damage.CONNECTED
    preset: str = ""
    settings: Settings = field(default_factory=dict)
    # The command's name, then what follows the platform, and what follows `--`.
    command: list[str] = field(default_factory=list)
    tail: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    last_command: str = ""
    result: Document = field(default_factory=dict)

    def play(self) -> None:
        """Raises Failure."""
        random = self.random
        self.damage = random.choices(list(Damage), weights=[12, 5, 2, 1])[0]
        payload, latency, training = self.draw_platform()
        graph, word_ns = self.survey()
        at_boot = draw_boot_cuts(graph, random)
        self.faults = faults_of(at_boot, random)
        if self.damage is Damage.TOLERATED or random.random() < 0.5:
            begin, end = self.draw_application(graph)
        else:
            # Sources start once the links have had the time to train.
            start = training + 6 * (latency + 2 * word_ns)
            duration = self.draw_traffic(graph, payload, word_ns)
            begin, end = start + 0.1 * duration, start + 0.7 * duration
        saboteur = Saboteur(graph, random, int(begin) + 1, int(max(begin + 1, end)), training)
        outages = saboteur.draw(self.damage, at_boot)
        if not any(each.begin > 0 for each in outages):
            self.damage = Damage.MENDED  # no cable could be spared
            outages = saboteur.draw(self.damage, at_boot)
        self.faults = faults_of(outages, random)
        self.judge(*self.simulate())

    def draw_platform(self) -> tuple[int, int, int]:
        """Returns the largest payload, and the cables' latency and training time."""
        random = self.random
        self.preset = random.choice(list(PRESETS))
        payload = min(PRESETS[self.preset], random.choice([256, 1024, 4096]))
        latency, training = random.choice([10, 250, 1000]), random.choice([200, 1000, 5000])
        topology = draw_topology(random)
        adapts = topology["topology.kind"] not in ("pdn", "cables") and random.random() < 0.5
        self.settings = {**topology, "router.routing": "adaptive" if adapts else "deterministic",
                         "nic.max_payload": payload, "link.latency": f"{latency}ns",
                         "link.training_time": f"{training}ns"}
        if random.random() < 0.5:
            self.settings["link.buffer"] = random.choice([1, 2]) * (payload + OVERHEAD_BYTES)
        # The application can then fill the network, which it otherwise leaves to the hosts' pace.
        if self.preset in ("apenet-plus", "apenet-v5", "exanet") and random.random() < 0.5:
            self.settings["link.lanes"] = 1
        # Links with no framing have no errors.
        if self.preset != "textbook" and random.random() < 0.4:
            errors_per_packet = random.choice([0.002, 0.02, 0.1])
            self.settings["link.bit_error_rate"] = f"{errors_per_packet / (8 * payload):.1e}"
        return payload, latency, training

    def survey(self) -> tuple[Graph, float]:
        """Returns the graph, and a link's word time."""
        with tempfile.TemporaryDirectory() as folder:
            dot = Path(folder) / "graph.dot"
            link = self.call(["check", "--graph", str(dot)], {}, [])[1]["platform"]["link"]
            graph = Graph(dot.read_text())
        rate = link["lanes"] * float(link["lane_rate"].split()[0]) * LINE_CODES[link["encoding"]]
        return graph, 128 / rate

    def draw_application(self, graph: Graph) -> tuple[float, float]:
        """Returns when all nodes stream. The real run is the same as this one until its faults."""
        self.command = ["run", "soak", "--seed", str(self.random.randrange(1000))]
        self.tail = [str(max(24, MESSAGES // len(graph.nodes))), str(self.random.randrange(1000))]
        if self.damage is Damage.TOLERATED:
            self.tail.append("tolerant")
        status, rehearsal = self.simulate()
        if status != 0:
            raise Failure(f"before any cut under load: {rehearsal['diagnosis']}")
        metrics = [node["metrics"] for node in rehearsal["results"]]
        begins = sorted(each["begun_ns"] for each in metrics)
        end = min(each["ended_ns"] for each in metrics)
        return max(at for at in begins if at < end), end - 2

    def draw_traffic(self, graph: Graph, most_payload: int, word_ns: float) -> float:
        """Returns how long the sources send."""
        random = self.random
        # Under any other pattern, no packet might need to cross a split.
        pattern = "uniform" if self.damage is Damage.SEVERED else random.choice(
            ["uniform", "uniform", "hotspot", "pairing", "neighbor"])
        load, payload = random.choice([0.5, 1, 2]), random.choice([32, 256, most_payload])
        duration = round(PACKETS / len(graph.nodes) * (payload / 16 + 2) / load * word_ns)
        self.command = ["traffic", "--pattern", pattern, "--load", str(load),
                        "--payload", str(payload), "--warmup", "0ns", "--duration", f"{duration}ns",
                        "--seed", str(random.randrange(1000))]
        if random.random() < 0.25:
            self.settings["router.virtual_lanes"] = "[0, 1]"
            self.command += ["--noise-load", "0.3", "--noise-level", "1", "--placement", "shared",
                             "--noise-payload", str(most_payload)]
        return duration

    def simulate(self) -> tuple[int, Document]:
        faults: Settings = {"faults": "[" + ", ".join(map(str, self.faults)) + "]"}
        return self.call([*self.command, "--time-limit", "20s"], faults, self.tail)

    def call(self, command: list[str], more: Settings, tail: list[str]) -> tuple[int, Document]:
        words = [self.program, command[0], self.preset, *command[1:]]
        for key, value in {**self.settings, **more}.items():
            words += ["--set", f"{key}={value}"]
        tail = ["--", *tail] if tail else []
        self.last_command = shlex.join(words + tail)
        try:
            done = subprocess.run([*words, "--json", "-", *tail], capture_output=True, text=True,
                                  errors="replace", timeout=PATIENCE_S, check=False)
            return done.returncode, json.loads(done.stdout)
        except subprocess.TimeoutExpired as error:
            raise Failure(f"no end after {PATIENCE_S} s") from error
        except json.JSONDecodeError as error:
            raise Failure(f"status {done.returncode} and no result: {done.stderr}") from error

    def judge(self, status: int, result: Document) -> None:
        self.result = result
        counters = result["counters"]
        said = f"status {status}, {result['status']}: {result.get('diagnosis', '')}"
        if counters["faults_struck"] <= sum(fault.at == 0 for fault in self.faults):
            raise Failure(f"no fault struck under load; {said}")
        if self.damage is Damage.SEVERED:
            if status != 1 or "unreachable" not in result["diagnosis"].lower():
                raise Failure(f"it should fail as unreachable; {said}")
        elif status != 0:
            raise Failure(said)
        elif self.damage is Damage.TOLERATED:
            if not any(node["metrics"]["unreachable"] for node in result["results"]):
                raise Failure("no node found a peer unreachable")
        elif not 0 < counters["packets_sent"] == counters["packets_delivered"]:
            raise Failure(f"{counters['packets_sent']} packets were sent, and "
                          f"{counters['packets_delivered']} delivered")
