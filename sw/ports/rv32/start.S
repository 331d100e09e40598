/* From reset to C. The loader has zeroed .bss, and left the boot record's address in a1. */

  .section .text.start, "ax"
  .globl _start
  .type _start, @function
_start:
  .cfi_startproc
  .cfi_undefined ra
  .option push
  .option norelax
  la gp, __global_pointer$
  .option pop
  la sp, __image_start
  la tp, __tls_base
  la t0, vectors + 1
  csrw mtvec, t0
  mv a0, a1
  call ape_rv32_start
  .cfi_endproc
  .size _start, . - _start

/* A slot that holds no instruction leaves its trap unhandled. Exceptions take the first, so a crash
 * stops the core where it happened, with every register as it was. */
  .text
  .option push
  .option norvc
  .option norelax
  .balign 64
vectors:
  .zero 4 * 7
  j ape_rv32_timer_interrupt
  .zero 4 * 3
  j ape_rv32_external_interrupt
  .option pop
