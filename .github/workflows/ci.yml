name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      # .ci/run installs Debian's packages, as root.
      image: python:3.11-bookworm
      # The tests kill processes that have children, and something must reap those.
      options: --init
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # A test runs the released commit beside this one.
      - name: Let git use a checkout that another user owns
        run: git config --global --add safe.directory '*'
      - run: .ci/run
