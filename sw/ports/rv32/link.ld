/* The stack is at the bottom of RAM, so that an overflow faults and destroys nothing. The heap lies
 * above the image. */
PROVIDE(__stack_size = 8M);
__image_start = 0x80000000 + __stack_size;
INCLUDE ports/rv32/sections.ld
