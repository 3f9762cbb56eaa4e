# The system libraries, one or two to a ROM. A ROM prints a line for each check that fails.
version: 1
cases:
  - name: libc
    title: ../build/libraries/libc.elf
    expect: { tty: { contains: [printed by the system, 45 of 45 checks passed] } }
  - name: input
    title: ../build/libraries/input.elf
    pad: { 1: cross+left, 3: lx=0, 4: none, 6: quit }
    expect: { tty: input.expected }
  - name: audio
    title: ../build/libraries/audio.elf
    expect: { audio: a7e65994482885e51b3c3e4d069bd81d, tty: { contains: [49 of 49 checks passed] } }
  - { name: sysutil, title: ../build/libraries/sysutil.elf, expect: { tty: { contains: [46 of 46 checks passed] } } }
  - { name: rtc, title: ../build/libraries/rtc.elf, expect: { tty: { contains: [35 of 35 checks passed] } } }
  - { name: network, title: ../build/libraries/network.elf, expect: { tty: { contains: [36 of 36 checks passed] } } }
  - { name: save_data, title: ../build/libraries/save_data.elf, expect: { tty: { contains: [25 of 25 checks passed] } } }
  - { name: pictures, title: ../build/libraries/pictures.elf, expect: { tty: { contains: [26 of 26 checks passed] } } }
