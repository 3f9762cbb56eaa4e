/* A PS3 executable: code from 0x10000, data on the next 64 KiB page, and the two headers that LV2 adds. */
ENTRY(entry_descriptor)
PHDRS {
    code PT_LOAD FILEHDR PHDRS FLAGS(5);
    data PT_LOAD FLAGS(6);
    tls PT_TLS;
    parameters 0x60000001;
    links 0x60000002;
}
SECTIONS {
    . = 0x10000 + SIZEOF_HEADERS;
    .text : { *(.text .text.* .sfpr) } :code
    .rodata : { *(.rodata .rodata.*) }
    .lib.stub : ALIGN(4) { imports_start = .; *(.lib.stub) imports_end = .; }
    .sys_proc_param : { *(.sys_proc_param) } :code :parameters
    .sys_proc_prx_param : { *(.sys_proc_prx_param) } :code :links
    . = ALIGN(0x10000);
    .opd : { *(.opd) } :data
    .got : ALIGN(256) { *(.got .toc) }
    .tdata : { *(.tdata .tdata.*) } :data :tls
    .tbss : { *(.tbss .tbss.*) }
    .data : { *(.data .data.*) } :data
    .bss : { *(.bss .bss.* COMMON) }
    /DISCARD/ : { *(.eh_frame .note.* .comment .gnu.attributes) }
}
