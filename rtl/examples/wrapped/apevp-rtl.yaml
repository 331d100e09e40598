# A link with pins of its own, behind a wrapper. From an exported copy of the RTL:
#   apevp verify link --rtl-dir examples/wrapped
format: 1

link:
  top: wrapper
  files: [../../ape_pkg.sv, ../../common/*.sv, ../../link/*.sv, serial_link.sv, wrapper.sv]
  parameters: {PhyStages: 3}
  # This link always has two channels, so a platform with any other number is refused.
  fixed: {Channels: 2}
