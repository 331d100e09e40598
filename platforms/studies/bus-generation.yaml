title: Bus generation
question: Which generation of PCIe does each card need, before its link becomes the limit?
command: bench bandwidth --sizes 4KiB,32KiB,256KiB,1MiB
vary:
  platform: [apenet-plus, apenet-v5]
  bus.gen: [1, 2, 3, 4]
goal:
  smallest: bus.gen
  metric: bandwidth_gbps
  at_least: 95%
  for_each: platform
