# Holds every intro to its budget and its reference captures.
# Set the repository variable CARGO_UW8_GIT to the git address that you installed cargo-uw8 from.
name: check
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install
      - id: tool
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/cargo-uw8
          key: cargo-uw8-{version}-${{ runner.os }}
      - if: steps.tool.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${CARGO_UW8_GIT:?set this repository variable}" --version {version} cargo-uw8
        env:
          CARGO_UW8_GIT: ${{ vars.CARGO_UW8_GIT }}
      - run: cargo uw8 check
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: carts
          path: |
            target/uw8/*.uw8
            target/uw8/*-diff
