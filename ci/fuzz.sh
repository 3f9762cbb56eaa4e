#!/usr/bin/env bash
# Fuzzes the emulator's parsers, one after another: ci/fuzz.sh [SECONDS_EACH] [NAME...]
# What makes one fail is kept in ci/fuzz/artifacts. Turn it into a test.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

seconds=${1:-600}
names=("${@:2}")
((${#names[@]})) || names=(elf self prx sfo cache shader fifo)
command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
make -s -C cases build/kernel/hello.elf build/titles/plugin.bin build/titles/sfo.bin

# A fake SELF: a header of 80 bytes, and then the ELF.
fake_self() {
    printf 'SCE\0\0\0\0\2\200\0\0\1\0\0\0\0\0\0\0\0\0\0\0\120'
    head -c 56 /dev/zero
    cat cases/build/titles/plugin.bin
}

# A ROM without the padding between its segments.
small_elf() {
    (cd cases && powerpc64-linux-gnu-ld -z noexecstack -z max-page-size=16 --no-warn-mismatch -T runtime/rom.ld \
        build/kernel/hello{,.imports}.o build/runtime/*.o -o "../$1")
    printf '\146' | dd of="$1" bs=1 seek=7 conv=notrunc status=none
}

for name in "${names[@]}"; do
    corpus=ci/fuzz/corpus/$name target=$name longest=8192 flags=()
    mkdir -p "$corpus"
    case $name in
    elf) target=image && small_elf "$corpus/seed" ;;
    self) target=image && fake_self >"$corpus/seed" ;;
    prx) target=image && cp cases/build/titles/plugin.bin "$corpus/seed" ;;
    sfo) cp cases/build/titles/sfo.bin "$corpus/seed" ;;
    # These draw, and tracing each comparison of a pixel would take half of their time.
    shader | fifo) longest=128 flags=(--no-trace-compares) ;;
    esac
    # Sanitizers need a nightly compiler. Overflow checks and debug assertions are on.
    nice cargo fuzz run --fuzz-dir ci/fuzz --sanitizer none --codegen-units 16 "${flags[@]}" "$target" "$corpus" -- \
        -max_total_time="$seconds" -len_control=0 -max_len="$longest" -timeout=60 -rss_limit_mb=2048 -print_final_stats=1
done
