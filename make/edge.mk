.PHONY: build-edge lint-edge test-edge

EDGE_FILES := $(addprefix bindings/edge/dist/,fiscalhook.wasm workerd.mjs inline.mjs)
EDGE_RUNTIMES := $(addprefix tests/edge/runtimes/,package.json package-lock.json)

# Optimized whatever PROFILE is, because its size is tested. Cargo decides what is out of date.
build-edge:
	scripts/with-wasm-rust node bindings/edge/build.js

# The empty recipe makes make look at their times again.
$(EDGE_FILES): build-edge ;

$(NODE_TARBALL): $(EDGE_FILES) bindings/edge/index.mjs

lint: lint-edge

lint-edge: $(NODE_TOOLS)
	node_modules/.bin/tsc --project bindings/edge

# workerd is the one dependency. Deno and Bun are the dev dependencies, which `make test` leaves out.
build/edge/workerd/.ready: EDGE_OMIT := --omit dev
build/edge/workerd/.ready build/edge/all/.ready: $(EDGE_RUNTIMES)
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci $(EDGE_OMIT) --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

test-across: build/edge/workerd/.ready

test-edge: $(NODE_TARBALL) $(NODE_TOOLS) $(VENV)/.ready build/edge/all/.ready
	$(PYTHON) -m pytest tests/platforms/test_edge.py
