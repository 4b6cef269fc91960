# Windows, built with MinGW and run under Wine.

.PHONY: test-windows lint-windows windows-packages

WINDOWS := $(CURDIR)/build/windows
WINDOWS_TARGET := x86_64-pc-windows-gnu

test-windows: test-packages lint-windows $(VENV)/.ready $(WINDOWS)/runtimes/.ready $(WINDOWS)/bcryptprimitives.dll
	PROFILE=$(PROFILE) scripts/build-release win32-x64 npm
	scripts/with-servers $(PYTHON) -m pytest tests/platforms/test_windows.py

lint-windows: windows-packages
	rustup target add $(WINDOWS_TARGET)
	cargo clippy --locked --target $(WINDOWS_TARGET) --all-targets --all-features \
		$(addprefix --package ,fiscalhook fiscalhook-cli fiscalhook-node fiscalhook-python) -- --deny warnings

windows-packages:
	@scripts/system-packages windows

# Python and Node as Windows has them. The tests' own libraries are plain Python, so any pip will do.
$(WINDOWS)/runtimes/.ready: scripts/portable-requirements.txt | $(VENV)/.builds
	@command -v micromamba >/dev/null || { echo "This target needs micromamba on the PATH." >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(@D) --platform win-64 --channel conda-forge python=3.11 nodejs=20
	$(PYTHON) -m pip install --quiet --target $(WINDOWS)/runtimes/test-libraries --requirement $< \
		--platform win_amd64 --python-version 3.11 --only-binary :all:
	@touch $@

$(WINDOWS)/bcryptprimitives.dll: tests/platforms/windows/bcryptprimitives.c | windows-packages
	@mkdir -p $(@D)
	x86_64-w64-mingw32-gcc -shared -o $@ $< -ladvapi32
