# The router of BookSim 2's torus: a 16-byte word per nanosecond, no framing, random ties, and a
# zero-load latency of 3 x hops + words + 4 ns. The host and the NIC are those of the base.
# docs/reference/platforms.md defines the marks and the [SOURCES].
base: apenet-plus
topology:
  dims: [4, 4, 4]            # setting
router:
  clock: 1 GHz               # setting
  route_cycles: 1            # fitted [BOOKSIM]: zero-load latency; the crossbar is the word time
  ties: random               # confirmed [BOOKSIM]
  local_ports: 1             # confirmed [BOOKSIM]
  local_width: 16 B          # confirmed [BOOKSIM]: a word per cycle
  injection: cut-through     # confirmed [BOOKSIM]
  injection_cycles: 2        # confirmed [BOOKSIM]: the channels to and from a node
link:
  lanes: 1                   # setting
  lane_rate: 128 Gb/s        # setting
  encoding: none             # confirmed [BOOKSIM]
  framing: none              # confirmed [BOOKSIM]
  latency: 1 ns              # confirmed [BOOKSIM]
  training_time: 0 ns        # setting
  buffer: 16512 B            # setting: four packets of 258 words
