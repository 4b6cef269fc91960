.PHONY: dist-python test-python lint-python example-python

PY_BUILD := build/python
PY_SOURCES := Cargo.toml Cargo.lock LICENSE core/Cargo.toml bindings/common/Cargo.toml \
	$(addprefix bindings/python/,Cargo.toml pyproject.toml README.md) \
	$(shell find core/src bindings/common/src bindings/python/src bindings/python/python -type f -not -name '*.pyc')
MATURIN := $(VENV)/bin/maturin
MATURIN_PATHS := --manifest-path bindings/python/Cargo.toml --out dist
# The wheel's name depends on the platform, so stamps stand for it, one for each profile.
PY_WHEEL := $(PY_BUILD)/wheel-$(PROFILE)
PY_EXAMPLE := build/examples/flask

dist-python: $(PY_WHEEL) $(PY_BUILD)/sdist

test-python: $(PY_BUILD)/installed
	scripts/with-servers $(PYTHON) -m pytest bindings/python/tests
	$(PYTHON) -m pytest examples/flask

lint-python: $(PY_BUILD)/installed
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy --strict bindings/python/python/fiscalhook examples/flask/{app,software_house}.py
	$(PYTHON) -m mypy --strict scripts/build-release
	$(PYTHON) -m mypy.stubtest fiscalhook._native

example-python: $(PY_EXAMPLE)/.ready

$(PY_WHEEL): $(PY_SOURCES) $(VENV)/.builds
	@mkdir -p $(@D) && rm -f $(PY_BUILD)/wheel-* dist/fiscalhook-*.whl
	$(MATURIN) build --locked --profile $(PROFILE) --interpreter $(PYTHON) $(MATURIN_PATHS)
	@touch $@

$(PY_BUILD)/sdist: $(PY_SOURCES) $(VENV)/.builds
	@mkdir -p $(@D) && rm -f dist/fiscalhook-*.tar.gz
	$(MATURIN) sdist $(MATURIN_PATHS)
	@touch $@

# A stamp must not outlive its package when someone empties dist/.
$(PY_WHEEL): $(if $(wildcard dist/fiscalhook-*.whl),,missing-python-package)
$(PY_BUILD)/sdist: $(if $(wildcard dist/fiscalhook-*.tar.gz),,missing-python-package)
.PHONY: missing-python-package

$(PY_BUILD)/installed: $(PY_WHEEL) $(VENV)/.ready
	$(PYTHON) -m pip install --quiet --force-reinstall --no-index dist/fiscalhook-*.whl
	@touch $@

# The wheel goes in first and by its path, so that no index is asked for fiscalhook.
$(PY_EXAMPLE)/.ready: $(PY_WHEEL) $(wildcard examples/flask/*.*)
	mkdir -p $(@D) && cp examples/flask/*.* $(@D)
	test -x $(@D)/.venv/bin/pip || python3 -m venv $(@D)/.venv
	$(@D)/.venv/bin/pip install --quiet --force-reinstall --no-index dist/fiscalhook-*.whl
	$(@D)/.venv/bin/pip install --quiet --requirement $(@D)/requirements.txt
	@touch $@
