#!/usr/bin/env bash
# Builds the release archive in target/, and checks that what it holds works outside the checkout without LLVM.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"

build
name=$("$cellrig" --version | tr ' ' -)-$(uname -m)-linux
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/$name/completions"
install -s "$cellrig" "$stage/$name/cellrig"
git ls-files -z '*.md' 'LICENSE-*' docs cases golden ci/nightly reports/example | xargs -0 cp --parents -t "$stage/$name"
find cases/build -name csmith -prune -o -type f ! -name '*.o' ! -name '*.d' -exec cp --parents -t "$stage/$name" {} +

# The notices of what is linked in.
install -Dm644 /usr/share/doc/llvm-22-dev/copyright "$stage/$name/notices/llvm/copyright"
cargo tree --locked -p cellrig -e normal --prefix none --format '{p} {l}' | grep -v '^cellrig\|(\*)$' | sort -u \
    >"$stage/$name/notices/crates.txt"
while read -r crate version _; do
    sources=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${version#v}")
    env -C "${sources[0]}" find . -maxdepth 2 -type f -iregex '.*/\(licen[sc]e\|copying\|notice\)[^/]*' \
        -exec install -Dm644 {} "$stage/$name/notices/$crate-$version/{}" \;
done <"$stage/$name/notices/crates.txt"

for shell in bash fish zsh; do
    "$stage/$name/cellrig" completions "$shell" >"$stage/$name/completions/cellrig.$shell"
done
tar -C "$stage" --sort=name --owner=0 --group=0 --mtime="$(git log -1 --format=%cI)" -czf "$target/$name.tar.gz" "$name"

rm -r "${stage:?}/$name"
tar -C "$stage" -xzf "$target/$name.tar.gz"
cd "$stage/$name"
if ldd cellrig | grep -iE 'llvm|polly|z3'; then
    echo "The executable needs a part of LLVM at run time." >&2
    exit 1
fi
./cellrig doctor
./cellrig run "$@"
cd "$target"
sha256sum "$name.tar.gz" | tee "$name.tar.gz.sha256"
