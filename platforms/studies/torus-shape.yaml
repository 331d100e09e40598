title: Torus shape for a lattice
question: Which shape of 16 nodes runs a 32x32x32x64 lattice best?
platform: apenet-plus
command: bench halo --lattice 32x32x32x64 --site-time 20ns
set:
  nic.tlb_entries: 16384  # the faces must fit, or the TLB hides what the shape does
vary:
  topology.dims: [8x2x1, 4x4x1, 4x2x2]
goal:
  largest: scaling_efficiency
