# Builds the prebuilt packages for a version tag, and attaches them to a draft release.
# It publishes to no registry.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          args: --release --locked --manifest-path bindings/python/Cargo.toml --out dist --target-dir target-wheel
      - name: Build the Node addon and the command
        run: |
          mkdir out && cp dist/*.whl out
          node bindings/node/build.js && node --eval "require('./')" && cp bindings/node/*.node out
          cargo build --locked --release --package fiscalhook-cli
          tar -czf "out/fiscalhook-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C target/release fiscalhook
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: out

  php:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
        php: ["8.2", "8.3", "8.4", "8.5"]
    runs-on: ${{ matrix.os }}
    env:
      NAME: fiscalhook-php${{ matrix.php }}-nts
    steps:
      - uses: actions/checkout@v4
      - uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
      - run: |
          make dist-php
          php -d "extension=$PWD/dist/fiscalhook.so" --ri fiscalhook
          mkdir out && tar -czf "out/$NAME-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C dist fiscalhook.so php
      - uses: actions/upload-artifact@v4
        with:
          name: php-${{ matrix.php }}-${{ matrix.os }}
          path: out

  release:
    needs: [packages, php]
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: out
          merge-multiple: true
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --manifest-path bindings/python/Cargo.toml --out out
      - name: Pack for npm
        run: node bindings/node/pack-prebuilt.js out out/*.node && rm out/*.node
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd out && sha256sum -- * > ../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes out/* SHA256SUMS
