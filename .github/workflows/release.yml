# Builds every file for a version tag, and attaches them to a draft release. It publishes to the
# registries only when the repository variable PUBLISH is "true": see docs/contributing.md.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  platforms:
    strategy:
      matrix:
        include:
          - { name: linux-x64, os: ubuntu-24.04 }
          - { name: linux-arm64, os: ubuntu-24.04 }
          - { name: linux-x64-musl, os: ubuntu-24.04 }
          - { name: linux-arm64-musl, os: ubuntu-24.04 }
          - { name: win32-x64, os: ubuntu-24.04 }
          - { name: darwin-arm64, os: macos-15 }
          - { name: darwin-x64, os: macos-15 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - if: matrix.name == 'win32-x64'
        run: sudo apt-get update && sudo apt-get install --yes gcc-mingw-w64-x86-64
      - run: scripts/build-release ${{ matrix.name }}
      - uses: actions/upload-artifact@v4
        with:
          name: files-${{ matrix.name }}
          path: dist/release

  php:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
        php: ["8.2", "8.3", "8.4", "8.5"]
    runs-on: ${{ matrix.os }}
    # Debian 12's glibc is older than the runner's, so the extension loads on more systems.
    container: ${{ startsWith(matrix.os, 'ubuntu') && format('php:{0}-bookworm', matrix.php) || '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: dtolnay/rust-toolchain@stable
      - if: runner.os == 'Linux'
        run: apt-get update && apt-get install --yes libclang-dev python3-venv
      - if: runner.os == 'macOS'
        uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
      - run: |
          scripts/build-release php
          php -d "extension=$PWD/dist/fiscalhook.so" --ri fiscalhook
      - uses: actions/upload-artifact@v4
        with:
          name: files-php-${{ matrix.php }}-${{ matrix.os }}
          path: dist/release

  draft:
    needs: [platforms, php]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: files-*
          path: dist/release
          merge-multiple: true
      - run: scripts/build-release sdist npm && rm dist/release/*.node
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist/release && sha256sum -- * > ../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/release/* dist/SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release

  # Trusted publishing: each registry checks this workflow's identity, so no token is stored.
  publish:
    if: vars.PUBLISH == 'true'
    needs: draft
    runs-on: ubuntu-24.04
    environment: publish
    permissions:
      contents: read
      id-token: write
    strategy:
      fail-fast: false
      matrix:
        registry: [pypi, npm, crates]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: dist/release

      - if: matrix.registry == 'pypi'
        run: mkdir dist/pypi && cp dist/release/*.whl dist/release/fiscalhook-[0-9]*.tar.gz dist/pypi
      - if: matrix.registry == 'pypi'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: dist/pypi

      - if: matrix.registry == 'npm'
        uses: actions/setup-node@v5
        with:
          node-version: 24
      - if: matrix.registry == 'npm'
        run: npm publish ./dist/release/fiscalhook-*.tgz

      - if: matrix.registry == 'crates'
        id: crates
        uses: rust-lang/crates-io-auth-action@v1
      - if: matrix.registry == 'crates'
        run: cargo publish --locked --package fiscalhook
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}
