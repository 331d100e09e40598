title: Torus, fat tree or dragonfly
question: >
  With 72 nodes and the same routers and links, how much uniform traffic does each network carry,
  at what latency, and with how many switches and cables?
platform: apenet-plus
command: traffic --load 0.1,0.3,0.5,0.55,0.7,0.8,0.85,1.1 --payload 1KiB --warmup 80us --duration 160us
vary:
  network:
    - name: torus
      topology: {kind: torus, dims: 6x4x3}
    - name: fat tree
      topology: {kind: fat-tree, radix: 12, levels: 2}
    - name: dragonfly
      topology: {kind: dragonfly, groups: 9, routers_per_group: 4, nodes_per_router: 2}
goal:
  largest: accepted_gbps
  rows: max
