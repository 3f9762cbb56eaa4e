#!/usr/bin/env bash
# Sets the machine up, then checks formatting and lints and runs every test.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages qemu-user shellcheck
cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
cargo clippy --version >/dev/null 2>&1 || rustup component add clippy

cargo fmt --all --check
shellcheck -x ci/*.sh ci/*/*.sh .ci/run
cargo clippy --release --locked --workspace --all-targets -- -D warnings
cargo test --release --locked --workspace --no-fail-fast
