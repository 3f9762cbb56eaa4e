version: 1
name: spu-faults
defaults:
  title: ../build/spu/faults.elf
  boots: [lazy, interpreter, baseline]
cases:
  - { name: unmapped, arguments: [unmapped], expect: { fault: { kind: spu-dma, pc: 0x100, address: 0x90000000 } } }
  - { name: misaligned, arguments: [misaligned], expect: { fault: { kind: spu-dma, pc: 0x200, address: 0x10008 } } }
  - { name: channel, arguments: [channel], expect: { fault: { kind: spu-channel, pc: 0x300 } } }
  - { name: instruction, arguments: [instruction], expect: { fault: { kind: spu-instruction, pc: 0x400 } } }
  - { name: halt, arguments: [halt], expect: { fault: { kind: spu-halt, pc: 0x500 } } }
  - { name: stop, arguments: [stop], expect: { fault: { kind: spu-stop, pc: 0x600 } } }
  - { name: register, arguments: [register], expect: { fault: { kind: read, address: 0xe0044000 } } }
  - name: raw-ignored
    arguments: [raw]
    expect: &stalled { tty: { contains: the PPU goes on }, fault: { kind: spu-dma, pc: 0x100, address: 0x90000000 } }
  - { name: raw-awaited, arguments: [raw, awaited], expect: *stalled }
  - { name: wait, arguments: [wait], expect: { fault: { kind: deadlock } } }
  - { name: poll, arguments: [poll], expect: { fault: { kind: deadlock } } }
