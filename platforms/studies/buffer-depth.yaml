title: Link buffer depth
question: How deep must a link's receive buffer be to keep the wire full, as the cable grows longer?
platform: apenet-plus
command: bench bandwidth --sizes 1MiB
vary:
  link.latency: [250 ns, 1 us, 3 us]
  link.buffer: [8 KiB, 12 KiB, 16 KiB, 24 KiB, 32 KiB, 48 KiB, 64 KiB]
goal:
  smallest: link.buffer
  metric: bandwidth_gbps
  at_least: 95%
  for_each: link.latency
