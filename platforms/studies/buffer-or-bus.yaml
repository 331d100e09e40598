title: A deeper link buffer, or a faster bus?
question: >
  Which gives APEnet+ more bandwidth, 32 KiB link buffers or a Gen3 bus? Does that change with a
  long cable, or with the faster lanes of its successor?
platform: apenet-plus
command: bench bandwidth --sizes 1MiB
vary:
  link:
    - {name: today's link}
    - {name: 1 µs cable, latency: 1 us}
    - {name: 11.3 Gb/s lanes, lane_rate: 11.3 Gb/s}
  upgrade:
    - {name: none}
    - {name: 32 KiB buffer, link.buffer: 32 KiB}
    - {name: Gen3 bus, bus.gen: 3}
    - {name: both, link.buffer: 32 KiB, bus.gen: 3}
goal:
  smallest: sram_bits
  metric: bandwidth_gbps
  at_least: 95%
  for_each: link
