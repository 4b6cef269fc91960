# The checks that are too long for `make test`, or need tools that it does not install.

.PHONY: soak fuzz test-newest test-mysql lint-workflows

EVENTS ?= 100000
SEED ?= 1

soak: test-packages dist-cli dist-php $(PY_BUILD)/installed $(NODE_ADDON) $(NODE_SQLITE)
	PYTHONPATH=tests $(PYTHON) -m soak --events $(EVENTS) --seed $(SEED)

FUZZ := $(CURDIR)/build/fuzz
FUZZ_TARGETS ?= header envelope query serialised publish identifiers address login_file capture
FUZZ_SECONDS ?= 180

# The parsers have no unsafe code, so they need no sanitizer, and so no nightly compiler.
fuzz: export CARGO_PROFILE_RELEASE_STRIP := none
fuzz: export PGSERVICEFILE := $(FUZZ)/login-file
fuzz: $(FUZZ)/bin/cargo-fuzz
	python3 tests/fuzz/seeds.py $(FUZZ)/corpus
	for target in $(FUZZ_TARGETS); do \
		$< run --fuzz-dir tests/fuzz --target-dir $(FUZZ)/target --sanitizer none \
			$$target $(FUZZ)/corpus/$$target -- -max_total_time=$(FUZZ_SECONDS) -max_len=8192 \
			-timeout=5 -rss_limit_mb=512 -artifact_prefix=$(FUZZ)/$$target-; \
	done

$(FUZZ)/bin/cargo-fuzz:
	cargo install --locked --debug --root $(FUZZ) cargo-fuzz

NEWEST := $(CURDIR)/build/newest

$(NEWEST)/.ready:
	@command -v micromamba >/dev/null || { echo "This target needs micromamba on the PATH." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(NEWEST) --channel conda-forge nodejs=24 php=8.5 actionlint
	@touch $@

# Apart from the others, so that their libraries do not hold its version back.
$(NEWEST)-mysql/.ready: $(NEWEST)/.ready
	micromamba create --yes --quiet --prefix $(@D) --channel conda-forge 'mysql-server>=8'
	@touch $@

test-mysql: test-packages $(NEWEST)-mysql/.ready
	scripts/with-mysql $(NEWEST)-mysql scripts/with-servers \
		cargo test --locked --package fiscalhook --all-features --test stores

# The addon serves every Node. The extension is built again, for the other PHP.
test-newest: test-packages $(NEWEST)/.ready $(NODE_ADDON) $(NODE_TOOLS) lint-workflows test-mysql
	scripts/with-servers scripts/test-runtimes $(NEWEST)

lint-workflows: $(NEWEST)/.ready
	$(NEWEST)/bin/actionlint .github/workflows/*.yml

# These add to what tests/compat holds every later release to. Neither removes anything.
.PHONY: api archive

api: dist $(PY_BUILD)/installed $(NODE_TOOLS)
	PYTHONPATH=tests $(PYTHON) -m compat.surface

archive: test-packages dist $(PY_BUILD)/installed
	PYTHONPATH=tests scripts/with-servers $(PYTHON) -m compat.record
