version: 1
cases:
  - name: pitfalls
    title: ../build/ppu/pitfalls.elf
    expect:
      tty: { contains: 61 of 61 checks passed }
