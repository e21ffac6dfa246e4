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
      # Bubblewrap makes namespaces and mounts /proc, which only a privileged container allows.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v4
      - name: Let git use a checkout that another user owns
        run: git config --global --add safe.directory '*'
      - name: Let bubblewrap run without root, which Ubuntu's kernel forbids by default
        run: |
          setting=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
          if [ -e "$setting" ]; then echo 0 >"$setting"; fi
      - run: .ci/run
