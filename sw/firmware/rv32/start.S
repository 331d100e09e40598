/* The driver has loaded the whole image, zeroes included, so only registers are left to set. */
#include "ape/registers.h"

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
  la tp, __tls_base
  li t0, APE_PROCESSOR_DEVICE_BASE + APE_SERVICE_BLOCK_OFFSET
  lw t0, APE_SERVICE_MEMORY_SIZE(t0)
  li sp, APE_PROCESSOR_MEMORY_BASE
  add sp, sp, t0
  call __libc_init_array
  li a0, 0
  li a1, 0
  call main
  call _exit
  .cfi_endproc
  .size _start, . - _start
