title: Static against adaptive routing
question: >
  When 72 nodes pair off at random and all send flat out, what bandwidth does each flow get, and
  how much does adaptive routing add?
platform: apenet-plus
command: traffic --pattern pairing --pairings 10 --load 1.2 --payload 4KiB --warmup 150us --duration 300us --no-drain
# Round robin would starve some flows of the static torus, which says nothing of its routes.
set:
  router.arbitration: oldest-first
vary:
  network:
    - name: torus
      topology: {kind: torus, dims: 6x4x3}
    - name: fat tree
      topology: {kind: fat-tree, radix: 12, levels: 2}
    - name: dragonfly
      topology: {kind: dragonfly, groups: 9, routers_per_group: 4, nodes_per_router: 2}
  router.routing: [deterministic, adaptive]
goal:
  largest: flow_mean_gbps
  for_each: network
