/* Gives the RSX something bad, as its argument says. */
#include "sheet.h"

int main(int count, char **arguments) {
    start_sheet();
    cell();
    u32 here = offset_of(POINTER(context->current));
    switch (find("command circle held semaphore surface opcode vertex-loop fragment-loop", arguments[1])) {
    case 0: *reserve(1) = 0xdeadbeef; break;
    case 1: clear(RED, 0), *reserve(1) = JUMP | here; break;
    case 2: *reserve(1) = JUMP | here; break;
    case 3: SET(SEMAPHORE_OFFSET, 0x400, 1); break;
    case 4: surface(PITCHED | DEPTH_24 | SURFACE_ARGB8, 64, 64, 256, 0xfffff00, 0); break;
    case 5: *(u32 *)LOCAL(fragment_program("NOP;")) |= 0x3f00; break;
    case 6: vertex_program("MOV o0, i0; BRA 0;"); break;
    case 7: fragment_program("REP 255; REP 255; REP 255; ADD r0, r0, i1; END; END; END; NOP;"); break;
    default: return 2;
    }
    square(RED, .1, 0);
    /* Enough to fill the command buffer, so that the title waits for a stalled RSX. */
    EACH(i, COMMAND_BYTES / 8) SET(SET_REFERENCE, i);
    return 0;
}
