/* The pictures that pictures.c decodes, each after its size. */
.macro picture name, file
    .balign 4
    .globl \name
\name: .long 2f - 1f
1:  .incbin "\file"
2:
.endm

    .section .rodata
    picture palette_png, "palette.png"
    picture noise_jpeg, "noise-444.jpg"
