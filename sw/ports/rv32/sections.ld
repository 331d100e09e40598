/* The sections of a program that an ELF loader puts in RAM, from __image_start on. */
ENTRY(_start)
EXTERN(_start)

PHDRS {
  text PT_LOAD FLAGS(5);
  data PT_LOAD FLAGS(6);
  tls PT_TLS;
}

SECTIONS {
  . = __image_start;
  .text : { KEEP(*(.text.start)) *(.text .text.*) } :text
  .rodata : ALIGN(8) {
    *(.rodata .rodata.*)
    . = ALIGN(4);
    PROVIDE_HIDDEN(__preinit_array_start = .);
    KEEP(*(.preinit_array))
    PROVIDE_HIDDEN(__preinit_array_end = .);
    PROVIDE_HIDDEN(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
    PROVIDE_HIDDEN(__init_array_end = .);
    PROVIDE_HIDDEN(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array))
    PROVIDE_HIDDEN(__fini_array_end = .);
  } :text

  /* There is one thread, so it uses the thread-local sections where they lie. */
  .tdata : ALIGN(64) { *(.tdata .tdata.*) } :data :tls
  .tbss : { *(.tbss .tbss.* .tcommon) } :data :tls
  __tls_base = SIZEOF(.tdata) != 0 ? ADDR(.tdata) : ADDR(.tbss);
  /* The linker gives .tbss no room of its own. */
  . = ADDR(.tbss) + SIZEOF(.tbss);

  .data : ALIGN(8) {
    *(.data .data.* .got .got.*)
    __global_pointer$ = . + 0x800;
    *(.srodata .srodata.* .sdata .sdata.*)
  } :data
  .bss : ALIGN(8) { *(.sbss .sbss.* .bss .bss.* COMMON) } :data
  __image_end = ALIGN(16);
}
