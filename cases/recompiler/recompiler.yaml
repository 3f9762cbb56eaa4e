# Code that is hard on a recompiler. Every boot of a case must agree with the interpreter.
version: 1
cases:
  - name: strange
    title: ../build/recompiler/strange.elf
    expect:
      tty: { contains: 307 checks passed }
  - name: spread
    title: ../build/recompiler/spread.elf
    expect:
      tty: { contains: constant 1234 }
