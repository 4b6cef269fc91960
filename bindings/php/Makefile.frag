CARGO_TARGET_DIR ?= $(builddir)/target

# Cargo decides what is out of date.
.PHONY: $(phplibdir)/fiscalhook.so
$(phplibdir)/fiscalhook.so:
	PHP="$(FISCALHOOK_PHP)" PHP_CONFIG="$$(command -v $(PHP_CONFIG))" $(CARGO) build --locked --release \
		--manifest-path "$(srcdir)/Cargo.toml" --target-dir "$(CARGO_TARGET_DIR)"
	cp "$(CARGO_TARGET_DIR)/release/libfiscalhook_php.$(SHLIB_SUFFIX_NAME)" $@
