name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      duration:
        description: Time for each shard's trials, such as 90s, 20m or 2h
        default: 1h

permissions:
  contents: read

# Each night adds to the history that the last one saved.
concurrency: nightly

env:
  NIGHT: results/night

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # For the systems of ci/system.sh.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make nightly-run
        env:
          DURATION: ${{ inputs.duration || '1h' }}
          SEED: ${{ github.run_id }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ env.NIGHT }}
          retention-days: 3
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for bisection
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: ${{ env.NIGHT }}
          merge-multiple: true
      - uses: actions/cache/restore@v4
        with:
          path: results/history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - run: make nightly-report
      - run: cat "$NIGHT/summary.md" >>"$GITHUB_STEP_SUMMARY"
        if: always()
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: results/history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          overwrite: true
          path: |
            ${{ env.NIGHT }}/summary.md
            ${{ env.NIGHT }}/*/merged
            ${{ env.NIGHT }}/*/bisect-*
            ${{ env.NIGHT }}/newest
            results/history
