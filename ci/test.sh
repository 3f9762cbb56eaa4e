#!/usr/bin/env bash
# Sets the machine up, then runs every test and checks formatting and lints. One failed step does not hide the others.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages qemu-user shellcheck
cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
cargo clippy --version >/dev/null 2>&1 || rustup component add clippy

failed=()
step() {
    local start=$SECONDS
    echo "== $*"
    "$@" || failed+=("$1 $2")
    echo "== $((SECONDS - start)) s"
}
step cargo test --release --locked --workspace --no-fail-fast
step cargo clippy --release --locked --workspace --all-targets --keep-going -- -D warnings
step cargo fmt --all --check
step shellcheck -x ci/*.sh ci/*/*.sh .ci/run
[ ${#failed[@]} = 0 ] || { printf 'FAILED: %s\n' "${failed[@]}"; exit 1; }
echo "All tests and lints passed."
