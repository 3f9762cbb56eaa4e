#!/usr/bin/env bash
# Runs one shard into shards/INDEX: shard.sh INDEX/COUNT [arguments of `cellrig run`]
# Failed cases do not fail this step. The merge reports them, and notices a shard that left no results.
set -euo pipefail

shard=${1:?name a shard, such as 2/4}
out=shards/${shard%/*}
tar -xf build.tar
mkdir -p kept-caches
rm -rf "$out"
target/release/cellrig run --shard "$shard" --out "$out" --history history \
    --inherit-cache kept-caches --cache kept-caches --retries 1 "${@:2}" || test -e "$out/results.json"
