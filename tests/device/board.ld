/* QEMU's mps2-an386 has RAM at address 0 and loads the whole image into it. */
SECTIONS {
  .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
  .init_array : { constructors_begin = .; KEEP(*(.init_array*)) constructors_end = .; }
  .data : { *(.data*) }
  .bss : { *(.bss*) }
  stack_top = 0x100000;
}
