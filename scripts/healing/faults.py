"""Draws the cuts and repairs of a scenario. Times are in nanoseconds."""

from dataclasses import dataclass
from enum import Enum
from random import Random

from .graph import Cable, End, Graph, Router

# Twice this is well under nic.unreachable_timeout.
LONGEST_OUTAGE = 200_000


class Damage(Enum):
    CONNECTED = "stays connected"
    MENDED = "split, then mended"
    SEVERED = "split for good"
    TOLERATED = "split, and tolerated"


@dataclass(frozen=True)
class Outage:
    cable: Cable
    begin: int
    end: int | None  # None if it is never repaired


@dataclass(frozen=True)
class Fault:
    at: int
    end: End
    kind: str

    def __str__(self) -> str:
        router = self.end.router
        return (f"{{at: {self.at} ns, {router.kind}: {router.number}, port: {self.end.port}, "
                f"kind: {self.kind}}}")


def faults_of(outages: list[Outage], random: Random) -> list[Fault]:
    """Either end may name a cable."""
    faults = [Fault(at, random.choice(outage.cable), kind) for outage in outages
              for at, kind in ((outage.begin, "link-down"), (outage.end, "link-up"))
              if at is not None]
    return sorted(faults, key=lambda fault: fault.at)


def draw_boot_cuts(graph: Graph, random: Random) -> list[Outage]:
    cut: list[Cable] = []
    for cable in random.sample(graph.cables, random.choice([0, 0, 0, 1, 2])):
        if graph.is_whole_without([*cut, cable]):
            cut.append(cable)
    return [Outage(cable, 0, None) for cable in cut]


class Saboteur:
    """Its first cut falls between `begin` and `end`, while every node is sending."""

    def __init__(self, graph: Graph, random: Random, begin: int, end: int, training: int) -> None:
        self.graph = graph
        self.random = random
        self.begin = begin
        self.end = end
        self.training = training
        self.outages: list[Outage] = []

    def draw(self, damage: Damage, at_boot: list[Outage]) -> list[Outage]:
        """For CONNECTED it may find no cable to spare, and then adds none to `at_boot`."""
        self.outages = [Outage(each.cable, 0, self.random.choice([None, self.moment()]))
                        for each in at_boot]
        if damage is not Damage.CONNECTED:
            self.split(for_good=damage is not Damage.MENDED)
        wanted = len(self.outages) + self.random.randint(damage is Damage.CONNECTED, 5)
        for cable in self.random.sample(self.graph.cables, len(self.graph.cables)):
            if len(self.outages) < wanted:
                self.cut_if_spare(cable)
        return self.outages

    def moment(self) -> int:
        """Often at or just after an earlier cut or repair, where races are."""
        earlier = [at for each in self.outages for at in (each.begin, each.end)
                   if at is not None and self.begin <= at <= self.end]
        if not earlier or self.random.random() < 0.5:
            return self.random.randint(self.begin, self.end)
        delay = self.random.choice([0, self.random.randint(1, 3 * self.training)])
        return min(self.end, self.random.choice(earlier) + delay)

    def length(self) -> int:
        longest = self.random.choice([self.training, 4 * self.training, self.end - self.begin])
        return self.random.randint(1, max(1, min(longest, LONGEST_OUTAGE)))

    def cut_if_spare(self, cable: Cable) -> None:
        if any(each.cable == cable for each in self.outages):
            return
        at = self.moment()
        outages = []
        for _ in range(self.random.choice([0, 1, 1, self.random.randint(2, 5)])):
            outages.append(Outage(cable, at, repair := at + self.length()))
            at = repair + self.length()
        if not outages or self.random.random() < 0.2:
            outages.append(Outage(cable, at, None))
        # A repaired cable needs a while to train and to be heard of.
        first, last = outages[0].begin, outages[-1].end
        margin = 2 * self.training + 10_000
        missing = {each.cable for each in self.outages
                   if (each.end is None or each.end + margin >= first)
                   and (last is None or each.begin <= last + margin)}
        if self.graph.is_whole_without({cable, *missing}):
            self.outages += outages

    def split(self, for_good: bool) -> None:
        border = self.graph.around(self.region(for_good))
        # Those that have been out since boot stay out, unless the split is to be mended.
        old = {each.cable for each in self.outages if each.cable in border}
        others = [each for each in self.outages if each.cable not in old]
        self.outages = []
        first = self.moment()
        for cable in border:
            # Some of them may split the network already, so the rest must follow soon.
            at = min(max(first, self.moment()), first + LONGEST_OUTAGE)
            self.outages.append(Outage(cable, 0 if cable in old else at, None))
        cuts, self.outages = self.outages, others
        apart = max(each.begin for each in cuts)
        self.random.shuffle(cuts)
        while not for_good and cuts:
            cut = cuts.pop()
            self.outages.append(Outage(cut.cable, cut.begin, apart + self.length()))
            gone = [each.cable for each in self.outages + cuts
                    if each.end is None or each.end > apart + LONGEST_OUTAGE]
            if self.graph.is_whole_without(gone) and self.random.random() < 0.5:
                break
        self.outages += cuts

    def region(self, needs_node: bool) -> set[Router]:
        """A router and perhaps some neighbours, but never all the nodes."""
        region = {self.random.choice(self.graph.nodes if needs_node else self.graph.routers)}
        for _ in range(self.random.choice([0, 0, 1, 3])):
            wider = region | {end.router for end in self.random.choice(self.graph.around(region))}
            if not wider.issuperset(self.graph.nodes):
                region = wider
        return region
