#!/usr/bin/env bash
# Sets the machine up, builds cellrig and its test ROMs, and runs the bundled suites into reports/latest.
# Arguments go to `cellrig run`.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

build
"$cellrig" run "$@"
