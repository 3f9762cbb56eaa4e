#!/usr/bin/env bash
# Keeps the folder history/ on the branch `history` of the origin: history.sh fetch|push
set -euo pipefail

case "${1:-}" in
fetch)
    git worktree prune
    # A failure to ask must not pass for an empty history.
    branch=$(git ls-remote origin refs/heads/history)
    if [ -n "$branch" ]; then
        git fetch --quiet origin history
        start=FETCH_HEAD
    else
        start=$(git -c user.name=nightly -c user.email= commit-tree -m "Start the history" "$(git mktree </dev/null)")
    fi
    git worktree add --quiet --detach history "$start"
    ;;
push)
    git -C history add --all
    git -C history -c user.name=nightly -c user.email= commit --quiet --allow-empty -m "Add the run of $(date -u +%F)"
    git -C history push --quiet origin HEAD:refs/heads/history
    ;;
*)
    echo "usage: history.sh fetch|push" >&2
    exit 2
    ;;
esac
