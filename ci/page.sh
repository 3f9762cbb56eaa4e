#!/usr/bin/env bash
# Makes a report with a history, a wrong frame and markup in a case's name, and uses its page in headless Chromium.
# It needs the build that ci/suite.sh or ci/test.sh leaves.

# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"
command -v chromium >/dev/null || install_packages chromium

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cat >"$work/suite.yaml" <<END
defaults: { title: "$PWD/cases/build/rsx/cpu_frame.elf", resolution: 720x480, boots: cold }
cases:
  - { name: "<script>document.body.remove()</script>", title: "$PWD/cases/build/kernel/hello.elf" }
  - { name: right, expect: { frames: { 1: "$PWD/golden/rsx/cpu_frame-1.png" } } }
  - { name: wrong, expect: { frames: { 1: "$PWD/golden/rsx/cpu_frame-2.png" } } }
  - { name: later, skip: not yet }
END
for _ in 1 2; do
    "$cellrig" run "$work/suite.yaml" --out "$work/report" --history "$work/history" >/dev/null || [ $? = 1 ]
done
{ echo '<script>'; cat ci/page.js; echo '</script>'; } >>"$work/report/index.html"

browser=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$work/profile" --virtual-time-budget=5000)
[ "$(id -u)" != 0 ] || browser+=(--no-sandbox)
result=$("${browser[@]}" --dump-dom "file://$work/report/index.html" 2>/dev/null | sed -n 's/.*<title>\(page: .*\)<\/title>.*/\1/p')
echo "${result:-page: the checks did not finish}"
[ "$result" = "page: ok" ]
