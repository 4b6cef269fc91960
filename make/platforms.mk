# The files of a release, on other systems and on the oldest versions that we claim. They take too
# long for `make test`. They need rustup and micromamba, and install the rest.

.PHONY: test-platforms test-linux test-oldest check-semver

RUNTIMES := $(CURDIR)/build/platforms
CONDA := micromamba create --yes --quiet --channel conda-forge --prefix
LINUXES := linux-x64 linux-arm64 linux-x64-musl linux-arm64-musl
OLDEST_RUST := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
# The last release, whose programs must go on compiling.
RELEASED ?= 1a143b4

test-platforms: test-linux test-windows check-macos test-edge test-oldest check-semver

test-linux: $(PY_BUILD)/installed $(PY_BUILD)/sdist $(RUNTIMES)/.ready
	@scripts/system-packages linux
	PROFILE=$(PROFILE) scripts/build-release $(LINUXES) npm sdist php
	$(PYTHON) -m pytest tests/platforms/test_linux.py

$(RUNTIMES)/.ready:
	$(CONDA) $(@D)/x64 python=3.10 nodejs=20 sysroot_linux-64=2.17
	CONDA_OVERRIDE_GLIBC=2.36 $(CONDA) $(@D)/arm64 --platform linux-aarch64 python
	mkdir -p $(@D)/bun-arm64
	cd $(@D)/bun-arm64 && tar -xzf "$$(npm pack --silent @oven/bun-linux-aarch64@1.5.0)"
	@touch $@

# The pinned versions of some test dependencies need a later Python.
$(RUNTIMES)/python-3.10/.ready: requirements-dev.txt $(RUNTIMES)/.ready
	$(RUNTIMES)/x64/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet $$(sed 's/==/<=/' $<)
	@touch $@

$(RUNTIMES)/rust-$(OLDEST_RUST)/.ready:
	$(CONDA) $(@D) --no-deps {rust,rust-std-x86_64-unknown-linux-gnu}=$(OLDEST_RUST)
	@touch $@

test-oldest: test-packages $(PY_WHEEL) $(RUNTIMES)/python-3.10/.ready $(RUNTIMES)/rust-$(OLDEST_RUST)/.ready
	$(RUNTIMES)/python-3.10/bin/pip install --quiet --force-reinstall --no-index dist/fiscalhook-*.whl
	scripts/with-servers $(RUNTIMES)/python-3.10/bin/python -m pytest bindings/python/tests \
		-W 'ignore:The opentelemetry._logs module is deprecated'
	export PATH="$(RUNTIMES)/rust-$(OLDEST_RUST)/bin:$$PATH" CARGO_TARGET_DIR=$(RUNTIMES)/target; \
		cargo check --locked --workspace --all-features; \
		cargo test --locked --package fiscalhook --features sqlite --test vectors

$(RUNTIMES)/bin/cargo-semver-checks:
	cargo install --locked --debug --root $(RUNTIMES) cargo-semver-checks@0.51.0

check-semver: $(RUNTIMES)/bin/cargo-semver-checks
	$< semver-checks --package fiscalhook --baseline-rev $(RELEASED) --release-type minor
