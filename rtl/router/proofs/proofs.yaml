# What scripts/prove runs; its --help describes the keys.
- name: the arbiter grants exactly one requesting input and starves none
  top: ape_arbiter_proof
  files: [router/ape_arbiter.sv, router/proofs/ape_arbiter_proof.sv]
  parameters: {Inputs: 8}
  depth: 12
  breaks:
    - name: it grants every candidate
      file: router/ape_arbiter.sv
      replace: candidates & -candidates
      with: candidates
    - name: it grants inputs that do not request
      file: router/ape_arbiter.sv
      replace: request_i & ahead_q
      with: ahead_q
    - name: the winner stays ahead
      file: router/ape_arbiter.sv
      replace: candidates ^ -candidates
      with: candidates | -candidates
