#!/usr/bin/env bash
# Cross-builds for AArch64 on an x86-64 machine. Then, under qemu, runs the bundled suite against the same goldens,
# the fuzzers, and each TITLE that is given, cold and warm. The TTY of x.elf must match an x.expected beside it.
#
#   [BOOTS=cold] ci/arm.sh [TITLE...]
#
# The arm64 libraries are unpacked under target/arm, not installed. target/arm/cellrig runs the result.

titles=()
for title in "$@"; do titles+=("$(realpath "$title")"); done

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

triple=aarch64-unknown-linux-gnu
work=${CARGO_TARGET_DIR:-$PWD/target}/arm
root=$work/root
libraries=$root/usr/lib/aarch64-linux-gnu

# Unpacks arm64 packages and what they depend on, with package lists of its own.
fetch_libraries() {
    mkdir -p "$work"/apt/{lists,archives}/partial
    touch "$work/apt/status"
    local apt=(apt-get -q -y -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o APT::Sandbox::User="$(id -un)" -o Dir::State="$work/apt" -o Dir::State::status="$work/apt/status"
        -o Dir::Cache="$work/apt")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends "$@"
    # The cross compiler brings its own files for linking with the C library.
    rm "$work"/apt/archives/libc6-dev_*.deb
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    # A link to an absolute path means one inside the root.
    find "$root" -lname '/*' -exec sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$root" {} \;
    rm -r "$work/apt"
    touch "$root/.complete"
}

# Rust with the AArch64 standard library: from rustup, or else the newest that conda-forge has.
find_rust() {
    if [ ! -d "$work/rust" ] && rustup target add $triple; then
        return
    fi
    [ -d "$work/rust" ] || micromamba create -q -y -p "$work/rust" -c conda-forge rust rust-std-$triple
    export RUSTC=$work/rust/bin/rustc RUSTDOC=$work/rust/bin/rustdoc
}

# Leaves a script that is right alone, or cargo would build everything again.
script() {
    local text="#!/bin/sh"$'\n'$2
    [ "$(cat "$1" 2>/dev/null)" != "$text" ] || return 0
    mkdir -p "$(dirname "$1")"
    echo "$text" >"$1"
    chmod +x "$1"
}

# Writes a script that runs an AArch64 program.
wrap() {
    script "$2" "exec qemu-aarch64 -cpu neoverse-n1 -L '$root' '$1' \"\$@\""
}

install_packages qemu-user g++-aarch64-linux-gnu
[ -f "$root/.complete" ] || fetch_libraries llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev libxml2-dev libffi-dev
find_rust
wrap "$root/usr/lib/llvm-22/bin/llvm-config" "$work/llvm/config"
# It names system libraries by their paths on an AArch64 machine.
script "$work/llvm/bin/llvm-config" "'$work/llvm/config' \"\$@\" | sed 's, /usr/lib/, $root/usr/lib/,g'"
wrap "$work/$triple/release/cellrig" "$work/cellrig"

LLVM_SYS_221_PREFIX=$work/llvm \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS="-L $libraries -C link-arg=-Wl,-rpath-link=$libraries:$root/lib/aarch64-linux-gnu" \
    cargo build --release --locked --ignore-rust-version --target $triple --target-dir "$work" -p cellrig

cellrig=$work/cellrig
make -s -C cases -j "$(nproc)" CELLRIG="$cellrig"
# Without a binfmt handler a program under qemu cannot start itself, so the children go through the script too.
"$cellrig" run --emulator "$cellrig" --timeout 20m --boots "${BOOTS:-cold,warm,lockstep}" --out reports/arm
"$cellrig" fuzz --seed 1 --instructions 3e5
for title in "${titles[@]}"; do
    name=$(basename "$title")
    expected=$(dirname "$title")/${name%%.*}.expected
    rm -rf "$work/cache"
    for cache in cold warm; do
        echo "$title, $cache"
        "$cellrig" boot "$title" --cache "$work/cache" >"$work/tty"
        [ ! -f "$expected" ] || diff "$expected" "$work/tty"
    done
done
