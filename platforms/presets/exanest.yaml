# An ExaNeSt rack, whose links come in three tiers: along x the four FPGAs of a board, along y the
# four boards of a blade, and along z the blades. A real board joins its FPGAs all to all, and only
# one of them has links that leave it; here each is a node of the torus.
# docs/reference/platforms.md defines the marks and the [SOURCES].
base: exanet
topology:
  dims: [4, 4, 2]            # setting: two blades
host:
  submit_time: 125 ns        # fitted [EXA23A]: one-hop latency of 1.3 us
router:
  route_cycles: 22           # unconfirmed [EXA23]: 145 ns per router
link:
  lanes: 1                   # unconfirmed [EXA23]
  lane_rate: 10 Gb/s         # confirmed [EXA23A]: the rack's links
  x:
    lane_rate: 16 Gb/s       # unconfirmed [EXA23]: inside a board
    buffer: 4 KiB            # estimate: the shortest links need least
  z:
    latency: 135 ns          # estimate: 3 m of cable between blades
