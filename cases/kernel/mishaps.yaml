# What a guest can do wrong ends the run in the same way, at the same place, in every engine.
version: 1
defaults:
  title: ../build/kernel/mishaps.elf
  boots: [interpreter, baseline, optimized]
cases:
  - { name: read, arguments: [read], expect: { fault: { kind: read, address: 0x12345678 } } }
  - { name: write-code, arguments: [write_code], expect: { fault: { kind: write, address: 0x10000 } } }
  - { name: jump, arguments: [jump], expect: { fault: { kind: execute, address: 0x7000000 } } }
  - { name: freed-page, arguments: [freed_page], expect: { fault: { kind: read, address: 0x30000000 } } }
  - { name: freed-code, arguments: [freed_code], expect: { fault: { kind: execute, address: 0x30000000 } } }
  - { name: library-pointer, arguments: [library_pointer], expect: { fault: { kind: read, address: 0x12345678 } } }
  - { name: callback-pointer, arguments: [callback_pointer], expect: { fault: { kind: read, address: 0x12345678 } } }
  - { name: free-twice, arguments: [free_twice], expect: { fault: heap } }
  - { name: recursion, arguments: [recurse], expect: { fault: write } }
  - { name: recursive-callbacks, arguments: [recurse_through_the_system], expect: { fault: recursion } }
  - { name: deadlock, arguments: [deadlock], expect: { fault: deadlock } }
  - { name: deadlock-with-sound, arguments: [deadlock_with_sound], expect: { fault: deadlock } }
  - { name: offline, arguments: [offline], expect: { fault: deadlock } }
  - { name: spinlock, arguments: [spinlock], expect: { fault: deadlock } }
  - { name: stuck-handler, arguments: [stuck_handler], expect: { fault: deadlock } }
