"""The routers and cables of a network, as `apevp check --graph` writes them."""

import re
from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Router:
    kind: str  # "node" or "switch", as a fault names it
    number: int


@dataclass(frozen=True, order=True)
class End:
    router: Router
    port: str


Cable = tuple[End, End]

ROUTER = r'"(node|switch) (\d+)"'
EDGE = re.compile(rf'{ROUTER} -- {ROUTER} \[taillabel="(.*?)", headlabel="(.*?)"')


class Graph:
    def __init__(self, dot: str) -> None:
        self.cables: list[Cable] = sorted(
            (End(Router(found[1], int(found[2])), found[5]),
             End(Router(found[3], int(found[4])), found[6]))
            for found in EDGE.finditer(dot))
        if not self.cables:
            raise ValueError("the graph has no cables")
        self.routers = sorted({end.router for cable in self.cables for end in cable})
        self.nodes = [router for router in self.routers if router.kind == "node"]

    def around(self, region: Collection[Router]) -> list[Cable]:
        return [cable for cable in self.cables
                if (cable[0].router in region) != (cable[1].router in region)]

    def is_whole_without(self, cut: Collection[Cable]) -> bool:
        """Switches count too: one that is cut off keeps the packets that it holds."""
        reached = {self.routers[0]}
        while border := [cable for cable in self.around(reached) if cable not in cut]:
            reached.update(end.router for cable in border for end in cable)
        return len(reached) == len(self.routers)
