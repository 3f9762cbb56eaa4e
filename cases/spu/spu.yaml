version: 1
cases:
  - { name: threads, title: ../build/spu/threads.elf, expect: { exit: 0 } }
  - { name: events, title: ../build/spu/events.elf, expect: { exit: 0, tty: { contains: hello from an SPU } } }
  - { name: raw, title: ../build/spu/raw.elf, expect: { exit: 0 } }
  - { name: atomics, title: ../build/spu/atomics.elf, expect: { exit: 0 } }
  - { name: stream, title: ../build/spu/stream.elf, expect: { exit: 0 } }
