#!/usr/bin/env bash
# Builds cellrig and its ROMs once, into build.tar, for every shard of a night.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/../setup.sh"

build
tar -cf build.tar target/release/cellrig cases/build
