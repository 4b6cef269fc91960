# The benchmark. PARTS names some of its parts, as in `make bench PARTS="verify stores"`.
# BENCH_SHRINK=10 divides the counts of the store and worker parts by ten, for a quick trial.

.PHONY: bench

BENCH := build/bench
# graphile-worker 0.18 needs Node 22. The benchmark also uses the `pg` that it brings.
NODE_PEERS := graphile-worker@0.17.3 stripe@23.4.0

bench: examples dist-cli $(PY_BUILD)/installed $(BENCH)/.ready
	@scripts/system-packages bench
	cargo build --locked --profile $(PROFILE) --package fiscalhook-bench
	install -C $(ARTIFACTS)/fiscalhook-bench $(BENCH)
	PYTHONPATH=tests $(PYTHON) tests/bench/run.py $(PARTS)

$(BENCH)/.ready: tests/bench/requirements.txt make/bench.mk $(VENV)/.ready
	$(PYTHON) -m pip install --quiet --requirement $<
	npm install --prefix $(BENCH) --no-audit --no-fund $(NODE_PEERS)
	@touch $@
