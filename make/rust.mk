.PHONY: test-rust lint-rust

test-rust:
	scripts/with-servers cargo test --locked --package fiscalhook --all-features

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --all-features -- --deny warnings
	for feature in "" sqlite postgres mysql redis delivery delivery-postgres; do \
		cargo clippy --locked --package fiscalhook --features "$$feature" -- --deny warnings; \
	done
	@# A sender on PostgreSQL links no SQLite.
	tree=$$(cargo tree --locked --package fiscalhook --features delivery-postgres --edges normal --prefix none) && \
		! echo "$$tree" | grep sqlite
