#!/usr/bin/env bash
# Plants faults in a copy of this repository's history, and checks that bisects and nightly runs find each in real builds.
# It builds cellrig about ten times. Everything that it makes stays in target/planted.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

build
root=$PWD work=$target/planted
mkdir -p "$work"
cd "$work"
rm -rf project history-* kept nights
cp "$cellrig" "$root/cases/build/kernel/hello.elf" .

# Commits a change: plant TAG FILE SED-SCRIPT
plant() {
    sed -i "$3" "project/$2"
    GIT_COMMITTER_DATE=$date git -C project -c user.name=planted -c user.email= commit -qam "Plant: $1" --date "$date"
    git -C project tag "$1"
}
git clone -q "$root" project
date=$(git -C project log -1 --format=%cI)
compiler=emulator/jit/src/compiler.rs unit='/^fn compile_unit/'
# shellcheck disable=SC2016
{
    plant good .cargo/config.toml '/^\[env\]/a CELLRIG_PINNED_FINGERPRINT = "1"'
    plant other-code $compiler '/c"cellrig",/a c"-fast-isel=false",'
    plant harmless-1 LICENSE-MIT '$a 1'
    plant harmless-2 LICENSE-MIT '$a 2'
    plant broken $compiler '$a this does not build'
    plant mended $compiler '$d'
    # A tenth of what the compile of a small title needs.
    plant memory $compiler "${unit}a use std::sync::LazyLock; static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| vec![1; 5 << 20]); std::hint::black_box(&*TABLE);"
    plant harmless-3 LICENSE-MIT '$a 3'
    plant crash $compiler "${unit}a if level == Level::Baseline { std::process::abort() }"
    plant new-version .cargo/config.toml 's/FINGERPRINT = "1"/FINGERPRINT = "2"/'
}
commit() { git -C project rev-parse "$1"; }

# Checks the last line of a bisect: finds TAG ARGUMENT...
finds() {
    ./cellrig bisect hello.elf --repo project --out bisect --binary cellrig "${@:2}" \
        --build "cargo build --release -p cellrig --target-dir '$work/target' && cp '$work/target/release/cellrig' ." |
        tee bisect.log
    [ "$(tail -n 1 bisect.log)" = "first bad: $(commit "$1")" ]
}
finds crash --good good --bad new-version
finds memory --good other-code --bad harmless-3 --on memory

# Checks the failures in the JUnit report of one night: night HISTORY TAG FAILURES
night() {
    ./cellrig run hello.elf --emulator bisect/git-*/builds/"$(commit "$2")"/cellrig --out "nights/$2" \
        --history "history-$1" --cache "kept/$1" --inherit-cache "kept/$1" || true
    local failures
    failures=$(sed 's/<failure type="\([a-z-]*\)"/\n=\1\n/g' "nights/$2/junit.xml" | sed -n 's/^=//p' | xargs)
    [ "$failures" = "$3" ] || { echo "$2 gave '$failures', expected '$3'" >&2; exit 1; }
}
mkdir -p kept/code kept/main
night code good ""
night code other-code code-changed
for _ in $(seq 20); do night main other-code ""; done
night main memory memory-regression
./cellrig accept nights/memory --memory --reason "the planted table"
night main harmless-3 ""
night main crash hidden-by-cache
night main new-version "host-crash cache-version-changed"
echo "Every planted fault was found."
