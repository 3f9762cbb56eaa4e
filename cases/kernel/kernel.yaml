# LV2's calls, a family to a ROM. A ROM prints a line for each check that fails.
version: 1
cases:
  - name: hello
    title: ../build/kernel/hello.elf
    arguments: [one, two words]
    expect: { tty: { contains: [hello from /app_home/hello.elf, "argument 2: two words"] } }
  - { name: threads, title: ../build/kernel/threads.elf, expect: { tty: { contains: [33 of 33 checks passed] } } }
  - { name: locks, title: ../build/kernel/locks.elf, expect: { tty: { contains: [98 of 98 checks passed] } } }
  - { name: semaphores, title: ../build/kernel/semaphores.elf, expect: { tty: { contains: [24 of 24 checks passed] } } }
  - { name: rwlocks, title: ../build/kernel/rwlocks.elf, expect: { tty: { contains: [23 of 23 checks passed] } } }
  - { name: event_flags, title: ../build/kernel/event_flags.elf, expect: { tty: { contains: [23 of 23 checks passed] } } }
  - { name: event_queues, title: ../build/kernel/event_queues.elf, expect: { tty: { contains: [31 of 31 checks passed] } } }
  - { name: timers, title: ../build/kernel/timers.elf, expect: { tty: { contains: [29 of 29 checks passed] } } }
  - { name: memory, title: ../build/kernel/memory.elf, expect: { tty: { contains: [49 of 49 checks passed] } } }
  - { name: process, title: ../build/kernel/process.elf, expect: { exit: 3, tty: { contains: [14 of 14 checks passed] } } }
  - name: greed
    title: ../build/kernel/greed.elf
    limits: { memory: 768 MiB }
    expect: { tty: { contains: [9 of 9 checks passed] } }
  - name: race
    title: ../build/kernel/race.elf
    boots: [cold, warm, interpreter, baseline, optimized]
    expect: { tty: { contains: [2 of 2 checks passed] } }
  - name: race-seeded
    title: ../build/kernel/race.elf
    schedule_seed: 7
    boots: [lazy, interpreter, baseline, optimized]
    expect: { tty: { contains: [2 of 2 checks passed] } }
