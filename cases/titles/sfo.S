/* The PARAM.SFO of the bundled title folders. Its numbers are little-endian. */
.macro little size, value
    .irp shift, 0, 8, 16, 24
    .if \shift < 8 * \size
    .byte (\value) >> \shift & 0xff
    .endif
    .endr
.endm

.macro entry key, format, value:vararg
    .text 0
    little 2, 1f-keys
    little 2, \format
    little 4, 3f-2f
    little 4, 3f-2f
    little 4, 2f-values
    .text 1
1:  .asciz "\key"
    .text 2
2:  \value
3:
.endm

    .text 1
keys:
    .text 2
values:
    .text 0
start:
    .ascii "\0PSF\1\1\0\0"
    little 4, keys-start
    little 4, values-start
    little 4, 5
    entry APP_VER, 0x204, .asciz "01.10"
    entry PARENTAL_LEVEL, 0x404, .byte 3, 0, 0, 0
    entry TITLE, 0x204, .asciz "Bundled title"
    entry TITLE_02, 0x204, .asciz "Titre fourni"
    entry TITLE_ID, 0x204, .asciz "CRIG00001"
