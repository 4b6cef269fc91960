# The benchmark. PARTS names some of its parts, as in `make bench PARTS="verify stores"`.

.PHONY: bench

BENCH := build/bench
STRIPE_FOR_NODE := stripe@23.4.0

bench: examples dist-cli $(PY_BUILD)/installed $(BENCH)/.ready
	@scripts/system-packages bench
	cargo build --locked --profile $(PROFILE) --package fiscalhook-bench
	install -C $(ARTIFACTS)/fiscalhook-bench $(BENCH)
	PYTHONPATH=tests $(PYTHON) tests/bench/run.py $(PARTS)

$(BENCH)/.ready: tests/bench/requirements.txt make/bench.mk $(VENV)/.ready
	$(PYTHON) -m pip install --quiet --requirement $<
	npm install --prefix $(BENCH) --no-audit --no-fund $(STRIPE_FOR_NODE)
	@touch $@
