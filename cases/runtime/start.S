/* A ROM's entry, its process parameters, and the way into an imported function. */

    .section .sys_proc_param, "a"
    .balign 4
    /* size, magic, version, SDK version, priority, stack size, malloc page size, segment kind */
    .long 32, 0x13bcc5f6, 0x00330000, 0x00360001, 1001, 0x100000, 0x100000, 0

    .section .sys_proc_prx_param, "a"
    .balign 4
    /* size, magic, version, unused, exports and their end, imports and their end, and two unused words */
    .long 40, 0x1b434cec, 2, 0, 0, 0, imports_start, imports_end, 0, 0

    .data
    .balign 4
    .globl entry_descriptor
entry_descriptor:
    .long entry, .TOC.

    .text
entry:
    stdu 1, -112(1)
    bl main
    nop
    b finish
    nop

/* Calls the descriptor in r12. The linker takes an import for a local function and does not restore r2,
   so this needs a frame, and passes four stack arguments on. */
    .globl call_import
call_import:
    mflr 0
    std 0, 16(1)
    stdu 1, -144(1)
    std 2, 40(1)
    .irp offset, 112, 120, 128, 136
    ld 0, 144 + \offset(1)
    std 0, \offset(1)
    .endr
    lwz 0, 0(12)
    lwz 2, 4(12)
    mtctr 0
    bctrl
    ld 2, 40(1)
    addi 1, 1, 144
    ld 0, 16(1)
    mtlr 0
    blr
