name: CI
on:
  push:
  pull_request:
  schedule:
    - cron: "17 2 * * *" # each night, the second tier too
  workflow_dispatch:

jobs:
  check:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 120
    env:
      XDG_CACHE_HOME: /tmp/cache
      CCACHE_DIR: /tmp/cache/ccache
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git zstd
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the released programs come from git
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: git config --global --add safe.directory '*'

      # The nightly run starts from nothing, so that no cache can hide a fault for long.
      - if: github.event_name == 'push' || github.event_name == 'pull_request'
        uses: actions/cache@v4
        with:
          path: |
            /tmp/cache/ccache
            /tmp/cache/pocl
            /tmp/cache/fusel-checks/passed
          key: checks-${{ github.sha }}
          restore-keys: checks-
      - if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: .ci/run
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: .ci/full
