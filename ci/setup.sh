# shellcheck shell=bash
# Sourced by the other scripts: installs what a Debian or Ubuntu machine lacks, and moves to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

install_packages() {
    local package missing=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. Install the equivalents of these, then use cargo and make: $*" >&2
        exit 2
    fi
    as_root apt-get -q update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -q -y -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}"
}

# A release that has no LLVM 22 of its own gets the LLVM project's packages.
offer_llvm() {
    is_installed llvm-22-dev && return
    as_root apt-get -q update
    apt-cache show llvm-22-dev 2>/dev/null | grep '^Version:' >/dev/null && return
    local release key=/usr/share/keyrings/llvm.asc
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    echo "Adding the LLVM project's package repository, because $release has no LLVM 22." >&2
    curl -fsSL https://apt.llvm.org/llvm-snapshot.gpg.key | as_root tee "$key" >/dev/null
    echo "deb [signed-by=$key] https://apt.llvm.org/$release/ llvm-toolchain-$release-22 main" |
        as_root tee /etc/apt/sources.list.d/llvm-22.list >/dev/null
}

install_rust() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
    found=$(rustc --version 2>/dev/null | cut -d' ' -f2) || true
    if ! dpkg --compare-versions "${found:-0}" ge "$wanted"; then
        if ! command -v rustup >/dev/null; then
            curl --proto '=https' -fsSL https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain "$wanted"
        fi
        rustup toolchain install "$wanted" --profile minimal
        export RUSTUP_TOOLCHAIN=$wanted
    fi
}

install_packages ca-certificates curl git make g++ pkg-config
offer_llvm
install_packages llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev libxml2-dev libffi-dev \
    gcc-powerpc64-linux-gnu libc6-dev-ppc64-cross
install_rust

target=${CARGO_TARGET_DIR:-$PWD/target}
cellrig=$target/release/cellrig

# Builds $cellrig and the test ROMs, some of which it assembles.
build() {
    cargo build --release --locked -p cellrig
    CELLRIG=$cellrig make -s -C cases -j "$(nproc)"
}
