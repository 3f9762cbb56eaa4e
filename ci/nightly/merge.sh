#!/usr/bin/env bash
# Merges shards/ into public/ and history/, and leaves the verdict, an exit status, in the file `status`.
# It fails only if there is no report to publish, as when a shard is missing.
set -euo pipefail

tar -xf build.tar
status=0
target/release/cellrig report shards/* --out public --history history || status=$?
echo "$status" >status
test -e public/results.json
