#!/usr/bin/env bash
# Compiles csmith's programs at each optimization level in turn. Both tiers must agree with the interpreter, and
# a program that ends must print the checksum that it prints under QEMU. Usage: ci/csmith.sh CELLRIG SEED PROGRAMS

set -euo pipefail
cellrig=$(realpath "$1") seed=$2 programs=$3
cd "$(dirname "$0")/../cases"
mkdir -p build/csmith
cd build/csmith

levels=(-O0 -O1 -O2 -O3 -Os) floats=(--no-float --float)
limit=(--max-instructions 2e7 --cache cache)
compile() { powerpc64-linux-gnu-gcc -w -mcpu=cell -maltivec -fno-pie -fno-stack-protector "$@"; }

# The ROMs' printf has no %X.
compile -fno-builtin -xc -c - -o print.o <<'END'
int print_checksum(const char *format, unsigned sum) { printf("%x\n", sum); }
END

ended=0
for ((number = seed; number < seed + programs; number++)); do
    rm -rf cache
    csmith --seed "$number" --no-argc "${floats[number % 2]}" --output program.c
    compile "${levels[number % 5]}" -I/usr/include/csmith -DNDEBUG -Dprintf=print_checksum -c program.c -o main.o
    powerpc64-linux-gnu-ld -r main.o print.o -o program.o
    make -s -C ../.. build/csmith/program.elf
    if ! "$cellrig" diff program.elf "${limit[@]}" --out ../../../reports/divergences >diff.txt; then
        echo "csmith seed $number: see cases/build/csmith" >&2
        exit 1
    fi
    grep -q 'exited with status 0' diff.txt || { grep -q 'instruction limit' diff.txt && continue; } || {
        echo "csmith seed $number: $(cat diff.txt)" >&2
        exit 1
    }
    compile -static program.o -o program.linux
    if [ "$("$cellrig" boot program.elf --engine interpreter "${limit[@]}")" != "$(qemu-ppc64 program.linux)" ]; then
        echo "csmith seed $number: QEMU prints another checksum; see cases/build/csmith" >&2
        exit 1
    fi
    ended=$((ended + 1))
done
echo "csmith: no divergence in $programs programs; $ended of them end, with QEMU's checksum"
