/* The image starts at the bottom of the core's memory, and the stack at the top. There is no heap. */
__image_start = 0x60000000;
INCLUDE ports/rv32/sections.ld
