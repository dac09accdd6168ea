# Holds every intro to its budget and its reference captures.
name: check
env:
  # Write here the git address that you installed cargo-uw8 from.
  # A repository variable would not do: pull requests from forks do not get those.
  CARGO_UW8_GIT: ""
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install
      - id: tool
        uses: actions/cache@v5
        with:
          path: ~/.cargo/bin/cargo-uw8
          key: cargo-uw8-{version}-${{ runner.os }}-${{ hashFiles('.github/workflows/check.yml') }}
      - if: steps.tool.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${CARGO_UW8_GIT:?set it at the top of check.yml}" --version {version} cargo-uw8
      - run: cargo uw8 check
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: carts
          path: |
            target/uw8/*.uw8
            target/uw8/*-diff
