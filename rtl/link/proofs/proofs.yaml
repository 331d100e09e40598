# What scripts/prove runs; its --help describes the keys.
- name: unstuffing inverts stuffing
  top: ape_stuffing_proof
  files: [ape_pkg.sv, link/ape_stuffer.sv, link/ape_unstuffer.sv,
          link/proofs/ape_stuffing_proof.sv]
  depth: 6
  breaks:
    - name: the sender does not stuff a MAGIC that follows a MAGIC
      file: link/ape_stuffer.sv
      replace: valid_i && !ready_o
      with: valid_i && word_i == {2{ape_pkg::MAGIC}}
    - name: the receiver takes the escape for data
      file: link/ape_unstuffer.sv
      replace: magic == escaped_q
      with: (magic || !escaped_q)

- name: credits never overflow a buffer
  top: ape_credit_proof
  files: [link/ape_credit_counter.sv, link/proofs/ape_credit_proof.sv]
  parameters: {Bits: 4}
  depth: 4
  breaks:
    - name: it shows a word more than there is
      file: link/ape_credit_counter.sv
      replace: (sent_q - freed_q)
      with: (sent_q - freed_q) + 1'b1
    - name: it forgets what it spends as a credit arrives
      file: link/ape_credit_counter.sv
      replace: sent_q <= sent_q + spent_i
      with: if (!freed_valid_i) sent_q <= sent_q + spent_i
