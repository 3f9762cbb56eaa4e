#!/usr/bin/env bash
# The long differential checks of the PPU: generated instructions on both tiers and under QEMU, then
# random C programs in lockstep and under QEMU. Usage: ci/soak.sh [SEED [PROGRAMS]]

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

seed=${1:-1} programs=${2:-200}
install_packages qemu-user csmith libcsmith-dev
build

nice "$cellrig" fuzz --processor ppu --seed "$seed" --instructions 1e7 --each-row 1000
nice "$cellrig" fuzz --qemu --seed "$seed" --instructions 3e5
nice ci/csmith.sh "$cellrig" "$seed" "$programs"
