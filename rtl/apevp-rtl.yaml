# What `--rtl-dir` builds. docs/reference/cosimulation.md lists the keys.
# A block that is left out here is taken from the reference RTL.
format: 1

link:
  top: ape_link
  idle: true
  files: [ape_pkg.sv, common/*.sv, link/*.sv]

router:
  top: ape_router
  idle: true
  files: [ape_pkg.sv, common/*.sv, router/*.sv]

dma:
  top: ape_dma
  idle: true
  files: [ape_pkg.sv, common/*.sv, dma/*.sv]
