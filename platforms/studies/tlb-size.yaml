title: TLB size
question: How many TLB entries keep the firmware out of the data path, for a buffer of each size?
platform: apenet-plus
command: bench bandwidth
vary:
  --sizes: [128 KiB, 512 KiB, 2 MiB]
  nic.tlb_entries: [0, 16, 64, 256, 1024]
goal:
  smallest: nic.tlb_entries
  metric: bandwidth_gbps
  at_least: 95%
  for_each: --sizes
