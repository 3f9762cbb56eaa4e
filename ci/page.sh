#!/usr/bin/env bash
# Tries a report's page in headless Chromium: page.sh REPORT_DIR [SCREENSHOT.png]
# The report needs several cases, and a wrong frame among them.

report=$(realpath "${1:?name the folder of a report}")
screenshot=${2:+$(realpath "$2")}
# shellcheck source=ci/setup.sh
source "$(dirname "$0")/setup.sh"
command -v chromium >/dev/null || install_packages chromium

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$report" "$work/report"
{ echo '<script>'; cat ci/page.js; echo '</script>'; } >>"$work/report/index.html"

browser=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars --user-data-dir="$work/profile" --virtual-time-budget=5000)
[ "$(id -u)" != 0 ] || browser+=(--no-sandbox)
result=$("${browser[@]}" --dump-dom "file://$work/report/index.html" 2>/dev/null | sed -n 's/.*<title>\(page: .*\)<\/title>.*/\1/p')
echo "${result:-page: the checks did not finish}"
if [ -n "$screenshot" ]; then
    "${browser[@]}" --window-size=1280,1400 --screenshot="$screenshot" "file://$report/index.html" 2>/dev/null
fi
[ "$result" = "page: ok" ]
