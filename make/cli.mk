# The command. Its tests run it as a process, with the others that cross languages.

.PHONY: dist-cli example-platform

# `install` replaces the file, so a running copy is not written into.
dist-cli:
	cargo build --locked --profile $(PROFILE) --package fiscalhook-cli
	@mkdir -p dist
	install -C $(ARTIFACTS)/fiscalhook dist/fiscalhook

example-platform:
	cargo build --locked --package fiscalhook-platform-example
	@mkdir -p build/examples
	install -C $(CARGO_TARGET_DIR)/debug/platform build/examples/platform
