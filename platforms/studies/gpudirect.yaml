title: GPUDirect against staging
question: >
  How much latency does GPUDirect RDMA save over copies through host memory, on the first APEnet+
  and on the mature one, and how much of that is left for large messages?
command: bench latency --path gpu-gpu --sizes 32B,256B,2KiB,16KiB,128KiB,1MiB
vary:
  platform: [quong, apenet-plus]
  gpu.direct: [staged, shared, rdma]
goal:
  smallest: latency_ns
  where: {size_bytes: 32 B}
  for_each: platform
