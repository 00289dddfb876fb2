# Fails a pull request that costs simulated cycles, gets a value wrong or slows a CPU kernel.
# Both sides are built and timed in one job, because runners differ more than commits do.
name: benchmark

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: benchmark-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - name: Install git and gh
        run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates gh git

      - uses: actions/checkout@v4
        with:
          path: new
          persist-credentials: false

      - uses: actions/checkout@v4
        with:
          path: old
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false

      - name: Build both
        run: |
          for side in old new; do
            "$side/scripts/install_deps.sh" build
            cmake -S "$side" --preset release -DSYSTOLAB_TESTS=OFF
            cmake --build "$side/build/release" --target systolab
          done

      - name: Run both
        run: |
          for side in old new; do
            # Exit 1 means a wrong value, which the comparison reports.
            "$side/build/release/systolab" run resnet18 mobilenet_v2 --json "$side.json" || [ $? -eq 1 ]
          done

      - name: Compare
        run: new/build/release/systolab compare old.json new.json --markdown comparison.md

      - name: Show the comparison
        if: ${{ !cancelled() && hashFiles('comparison.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cat comparison.md >>"$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file comparison.md --edit-last ||
            gh pr comment "$NUMBER" --body-file comparison.md ||
            echo "No comment: the token of a pull request from a fork can only read."

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: |
            old.json
            new.json
