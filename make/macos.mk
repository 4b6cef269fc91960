# macOS cannot be run from here, so its code is only type-checked. The workflow tests it.

.PHONY: check-macos

MACOS_TARGET := aarch64-apple-darwin

# Nothing is linked, so `true` stands in for the C compiler that SQLite and ring would need.
check-macos:
	rustup target add $(MACOS_TARGET)
	CC_$(subst -,_,$(MACOS_TARGET))=true AR_$(subst -,_,$(MACOS_TARGET))=true \
		cargo clippy --locked --target $(MACOS_TARGET) --all-targets --all-features \
		$(addprefix --package ,fiscalhook fiscalhook-cli fiscalhook-node fiscalhook-python) -- --deny warnings
