version: 1
cases:
  - { name: right, title: hello.elf, boots: cold }
  - { name: wrong, title: hello.elf, boots: cold, expect: { tty: hello.txt } }
  - { name: later, title: hello.elf, skip: not yet }
