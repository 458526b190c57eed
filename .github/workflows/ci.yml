name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    # An old glibc, since `cargo cfn package` refuses a bootstrap that needs a newer one than Lambda has.
    runs-on: ubuntu-22.04
    timeout-minutes: 90
    env:
      # The `rust-version` of Cargo.toml, so that CI also holds that promise.
      RUSTUP_TOOLCHAIN: "1.95.0"
    steps:
      - uses: actions/checkout@v4
        with:
          # `cargo xtask guard` compares with the released commit.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/cache@v4
        with:
          path: target/tools
          key: tools-${{ runner.os }}-${{ hashFiles('xtask/src/tools.rs') }}
      - run: .ci/run
