# Reads real GitHub, and writes nothing. A failure means that GitHub or InferenceX has changed.
name: Live
on:
  schedule:
    - cron: "23 5 * * 1,4"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  live:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git clone --bare --depth 1 https://github.com/SemiAnalysisAI/InferenceX "$RUNNER_TEMP/upstream"
      - run: cargo test --locked --test live -- --ignored --test-threads 1
        env:
          SWEEPCHECK_LIVE_API: https://api.github.com
          SWEEPCHECK_LIVE_CLONE: ${{ runner.temp }}/upstream
          GH_TOKEN: ${{ github.token }}
