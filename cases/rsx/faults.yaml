# A bad command stream or shader ends the run with a named fault.
version: 1
name: rsx-faults
defaults:
  title: ../build/rsx/faults.elf
  resolution: 720x480
  boots: [lazy, interpreter]
cases:
  - { name: command, arguments: [command], expect: { fault: rsx-command } }
  - { name: circle, arguments: [circle], expect: { fault: rsx-command } }
  - { name: held, arguments: [held], expect: { fault: deadlock } }
  - { name: semaphore, arguments: [semaphore], expect: { fault: deadlock } }
  - { name: surface, arguments: [surface], expect: { fault: rsx-memory } }
  - { name: opcode, arguments: [opcode], expect: { fault: rsx-shader } }
  - { name: vertex-loop, arguments: [vertex-loop], expect: { fault: rsx-shader } }
  - { name: fragment-loop, arguments: [fragment-loop], expect: { fault: rsx-shader } }
