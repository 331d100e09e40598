title: The noise of a neighbouring job
question: >
  Half of 72 nodes trade small messages while the other half send bulk data. How much latency does
  that cost, by network and placement, and how much does a virtual lane of their own win back?
platform: apenet-plus
command: traffic --load 0.02 --payload 32B --noise-payload 4KiB --warmup 50us --duration 150us
set:
  router.virtual_lanes: [0, 1]
vary:
  network:
    - name: torus
      topology: {kind: torus, dims: 6x4x3}
    - name: fat tree
      topology: {kind: fat-tree, radix: 12, levels: 2}
    - name: dragonfly
      topology: {kind: dragonfly, groups: 9, routers_per_group: 4, nodes_per_router: 2}
  --placement: [contiguous, interleaved, random]
  neighbour:
    - {name: quiet, --noise-load: 0}
    - {name: same lane, --noise-load: 1}
    - {name: own lane, --noise-load: 1, --noise-level: 1}
