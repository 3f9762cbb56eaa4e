/* For the SPU programs. The macros use $79. A program begins with a branch to each of its routines, and a
   thread's arguments are the preferred words of $3 to $6. */
#define SET(register, value) ilhu register,(value)>>16&0xffff; iohl register,(value)&0xffff
#define WRITE(channel, value) SET($79, value); wrch channel,$79
#define MAIL(register) wrch $SPU_WrOutMbox,register
#define READ(register) rdch register,$SPU_RdInMbox
#define EXIT(register) MAIL(register); stop 0x102

#define PUT 0x20
#define PUTL 0x24
#define GET 0x40
#define GETL 0x44
#define SNDSIG 0xa0
#define PUTLLC 0xb4
#define PUTLLUC 0xb0
#define GETLLAR 0xd0
/* `address` is a register. */
#define DMA(command, local, address, size) \
    WRITE($MFC_LSA, local); wrch $MFC_EAL,address; WRITE($MFC_Size, size); WRITE($MFC_TagID, 1); WRITE($MFC_Cmd, command)
#define FINISH_DMA WRITE($MFC_WrTagMask, 2); WRITE($MFC_WrTagUpdate, 2); rdch $79,$MFC_RdTagStat
#define ATOMIC(command, local, address, status) DMA(command, local, address, 128); rdch status,$MFC_RdAtomicStat
