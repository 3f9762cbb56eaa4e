/* Control flow that no compiler writes. `enter(address, argument)` jumps to an address as it is. */
    .macro FUNCTION name
    .section .opd, "aw"
    .globl \name
    .balign 8
\name: .quad 1f, .TOC.@tocbase, 0
    .text
1:
    .endm

    FUNCTION enter
    mtctr 3
    mr 3, 4
    bctr

/* Adds 1 for each of these instructions that runs, from wherever it is entered. */
    .globl staircase
staircase:
    .rept 32
    addi 3, 3, 1
    .endr
    blr
/* Padding, which runs into the function after it. */
    .globl padding
padding:
    .rept 4
    nop
    .endr
    addi 3, 3, 100
    blr

/* Jumps through a table in writable data. */
    FUNCTION dispatch
    sldi 3, 3, 2
    lis 4, table@ha
    addi 4, 4, table@l
    lwzx 4, 4, 3
    mtctr 4
    li 3, 0
    bctr
first:
    li 3, 10
    blr
second:
    li 3, 20
    blr

/* Calls itself r3 deep and keeps no frames: far deeper than any host stack could follow. */
    FUNCTION descend
    mflr 5
    mr 6, 3
    li 4, 0
    bl down
    mtlr 5
    mr 3, 4
    blr
down:
    addic. 3, 3, -1
    beqlr
    mflr 0
    addi 7, 3, 1
    cmpd 7, 6
    bne 2f
    mr 8, 0
2:  bl down
/* The link register still points here, so each return comes back until the count is full. */
    addi 4, 4, 1
    addi 7, 4, 1
    cmpd 7, 6
    bnelr
    mtlr 8
    blr

/* Returns past the instruction after its call, r3 times. */
    FUNCTION skip_returns
    mflr 5
    mtctr 3
    li 3, 0
3:  bl skipper
    addi 3, 3, 1000
    addi 3, 3, 1
    bdnz 3b
    mtlr 5
    blr
skipper:
    mflr 4
    addi 4, 4, 4
    mtlr 4
    blr

    .data
    .globl table
table:
    .long first, second
