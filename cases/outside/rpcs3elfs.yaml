# jarveson/rpcs3elfs at c4ccc2f: Andrew Church's self-checking suites, validated on a Cell.
# Set RPCS3ELFS to a checkout. Without it these cases are skipped.
version: 1
defaults:
  tags: [outside]
cases:
  - name: ppu
    title: ${RPCS3ELFS}/ppu_test/test_ppu.elf
    # Its `dcbz` test clears the header of a block from `malloc`, so `free` aborts once the verdict is out.
    until: { tty: No failures detected! }
    expect:
      tty: { contains: No failures detected! }
  - name: spu
    title: ${RPCS3ELFS}/spu_test/test_spu.ppu.elf
    expect:
      tty: { contains: No failed instructions detected }
