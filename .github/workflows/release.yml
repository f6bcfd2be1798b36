name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo build --release --locked
      # .github/download-release.sh asks for the archive by this name.
      - run: |
          cp target/release/sweepcheck .
          tar --create --gzip --file "sweepcheck-$RUNNER_OS-$RUNNER_ARCH.tar.gz" sweepcheck LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: sweepcheck-*.tar.gz
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum sweepcheck-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes sweepcheck-*.tar.gz SHA256SUMS
