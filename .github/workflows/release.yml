# Builds the wheels, the archives and the container image, and keeps them as artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal --target wasm32-wasip2 && rustup default 1.95
      - run: python -m pip install --requirement release/requirements.txt
      - run: python release/build.py
      - run: python release/try_wheel.py dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: taskbag-${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --file deploy/Dockerfile --tag taskbag .
      - run: docker run --rm taskbag demo
      - run: docker save --output taskbag-image.tar taskbag
      - uses: actions/upload-artifact@v4
        with:
          name: taskbag-image
          path: taskbag-image.tar
          if-no-files-found: error
