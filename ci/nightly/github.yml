# A nightly run for GitHub Actions. Copy it to .github/workflows/, and let Pages deploy from Actions.
# The history lives on the branch `history`, which the first run creates.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

concurrency: nightly

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: ci/nightly/build.sh
      - uses: actions/upload-artifact@v4
        with:
          name: build
          path: build.tar

  shard:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: build
      - uses: actions/cache@v4
        with:
          path: kept-caches
          key: kept-caches-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: kept-caches-${{ matrix.shard }}-
      - run: ci/nightly/history.sh fetch
      - run: ci/nightly/shard.sh "${{ matrix.shard }}/${{ strategy.job-total }}"
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shards/${{ matrix.shard }}

  report:
    needs: [build, shard]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: build
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - run: ci/nightly/history.sh fetch
      - run: ci/nightly/merge.sh
      - run: cat public/summary.md >> "$GITHUB_STEP_SUMMARY"
      - run: ci/nightly/history.sh push
      - uses: actions/upload-pages-artifact@v4
        with:
          path: public
      - id: pages
        uses: actions/deploy-pages@v4
      - name: Fail if a case failed
        run: exit "$(cat status)"
