/* A PRX module, laid out byte by byte. Its library "plugin" has one function, which adds to a total and
   returns that. Starting it sets the total to its argument's size and prints a line; it will not stop while
   the total is odd. Adding -1 reads a variable that it imports and nothing provides. */
#define CODE 0
#define DATA 1
#define ADDR32 1
#define ADDR16_LO 4
#define ADDR16_HA 6
#define REL24 10

/* Relocates the bytes `back` before here, in segment `place`, to the address of `target` in `segment`. */
.macro relocate kind, back, place, segment, target
9:  .pushsection .text, 3
    .quad 9b - \back - segment\place
    .byte 0, 0, \segment, \place
    .long \kind
    .quad \target - segment\segment
    .popsection
.endm

.macro pointer place, segment, target
    .long 0
    relocate ADDR32, 4, \place, \segment, \target
.endm

.macro address register, segment, target
    lis \register, 0
    relocate ADDR16_HA, 2, CODE, \segment, \target
    addi \register, \register, 0
    relocate ADDR16_LO, 2, CODE, \segment, \target
.endm

.macro header kind, flags, start, end, physical, size
    .long \kind, \flags
    .quad \start - file, 0, \physical, \end - \start, \size, 16
.endm

    .text 3
relocations:
    .text 0
file:
    .ascii "\177ELF\2\2\1\146\0\0\0\0\0\0\0\0"
    .short 0xffa4, 21
    .long 1
    .quad 0, 64, 0
    .long 0
    .short 64, 56, 3, 0, 0, 0
    header 1, 5, segment0, segment1, description-file, segment1-segment0
    header 1, 6, segment1, relocations, 0, 0x9000
    header 0x700000a4, 0, relocations, end, 0, 0

segment0:
read_missing:
    lis 9, 0
    lwz 3, 0(9)
    blr

add_to_total:
    cmpwi 3, -1
    beq read_missing
    address 9, DATA, total
    lwz 4, 0(9)
    add 3, 3, 4
    stw 3, 0(9)
    blr

start:
    mflr 0
    std 0, 16(1)
    stdu 1, -112(1)
    .long 0x48000001
    relocate REL24, 4, CODE, CODE, add_to_total
    mr 4, 3
    address 3, CODE, greeting
    address 9, DATA, printf_slot
    lwz 9, 0(9)
    lwz 2, 4(9)
    lwz 9, 0(9)
    mtctr 9
    bctrl
    addi 1, 1, 112
    ld 0, 16(1)
    mtlr 0
    li 3, 0
    blr

stop:
    address 9, DATA, total
    lwz 3, 0(9)
    andi. 3, 3, 1
    blr

description:
    .short 0
    .byte 2, 1
    .ascii "plugin_module"
    .skip 15 + 4
    .irp table, exports, imports, imports, ids
    pointer CODE, CODE, \table
    .endr
exports:
    .short 0x1c00, 0, 0x8000, 2, 0, 0, 0, 0
    .long 0
    pointer CODE, CODE, ids
    pointer CODE, DATA, addresses
    .short 0x1c00, 1, 1, 1, 0, 0, 0, 0
    pointer CODE, CODE, plugin_name
    pointer CODE, CODE, ids+8
    pointer CODE, DATA, addresses+8
imports:
    .short 0x2c00, 1, 9, 1, 1, 0, 0, 0
    pointer CODE, CODE, system_name
    pointer CODE, CODE, ids+12
    pointer CODE, DATA, printf_slot
    pointer CODE, CODE, ids+16
    pointer CODE, CODE, use_lists
    .skip 8
/* The first two are module_start's and module_stop's. */
ids: .long 0xbc9a0086, 0xab779874, id.plugin_add, id._sys_printf, 0x12345678
use_lists:
    pointer CODE, CODE, uses
uses:
    .long ADDR16_HA
    pointer CODE, CODE, read_missing+2
    .long 8, ADDR16_LO
    pointer CODE, CODE, read_missing+6
    .long 8, 0
plugin_name: .asciz "plugin"
system_name: .asciz "sysPrxForUser"
greeting: .asciz "the module starts at %d\n"
    .balign 4

segment1:
    .irp function, start, stop, add_to_total
descriptor_\function:
    pointer DATA, CODE, \function
    .long 0
    .endr
addresses:
    .irp function, start, stop, add_to_total
    pointer DATA, DATA, descriptor_\function
    .endr
printf_slot: .long 0
/* Beyond the file, and far enough for the high half of its address to be rounded up. */
    .set total, segment1 + 0x8ff0
    .text 4
end:
