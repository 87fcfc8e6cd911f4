# `make run` and `make test` each do all their own set-up. They need Rust; the tests also need Node.js and Python.

TOOLS := .tools
PYTHON := $(TOOLS)/checks/bin
RELEASE_TOOLS := $(TOOLS)/release/bin
PYTHON_SDK := $(CURDIR)/sdk/python/src
# The modules that componentize-py generates, for checking the Python SDK's types.
BINDINGS := $(CURDIR)/target/python-bindings
WASM := wasm32-wasip2
# Plugins and the SDK are also built natively, for their tests. They share one folder, and so their dependencies.
NATIVE := CARGO_TARGET_DIR=$(CURDIR)/target/native
DEBUG_BINARY := $(CURDIR)/target/debug/taskbag
TEST_GUESTS := --package importer --package allocator --package faulty --package messaging
# The latest released commit. Its stores, plugins and programs have to keep working.
RELEASE := b83ae3e
RELEASED := $(CURDIR)/target/released/$(RELEASE)
APT = $(if $(filter 0,$(shell id -u)),,sudo) apt-get
OTHER_SYSTEMS := x86_64-pc-windows-gnu aarch64-apple-darwin

.PHONY: run build test test-guests test-host test-console test-python test-shared test-upgrade
.PHONY: test-python-plugin test-geometry test-formats lint lint-workflows check-systems audit soak bench dist wasm-target browser

# Leaves Azure and PostgreSQL out, to build sooner. `make build` includes them.
run: wasm-target
	cargo build --release --locked --package taskbag --no-default-features
	mkdir -p target/sample
	target/release/taskbag run --store target/sample/store overlay --op union \
		--base samples/districts.gml --overlay samples/lakes.gml \
		--out target/sample/result.gml --preview target/sample/result.png

build: wasm-target
	cargo build --release --locked

test: test-guests test-host test-console test-python test-geometry test-formats test-shared

test-guests:
	cd plugins && $(NATIVE) cargo test --locked --workspace

test-host: wasm-target tests/azurite/node_modules
	cargo test --locked --workspace -- $$(tests/cluster/install-servers)

test-console: test-host browser tests/console/node_modules
	TASKBAG_BIN=$(DEBUG_BINARY) npm test --prefix tests/console

test-python: test-host $(PYTHON)
	cd sdk/python && TASKBAG_BIN=$(DEBUG_BINARY) PYTHONPATH=$(PYTHON_SDK) $(CURDIR)/$(PYTHON)/python -m unittest discover -s tests
	PATH=$(CURDIR)/$(PYTHON):$$PATH PYTHONPATH=$(PYTHON_SDK) \
		cargo test --locked --workspace --test e2e guides::python:: -- --ignored --skip the_guide_to_plugins

# It builds and compiles a second Python interpreter, so it is not part of `make test`.
test-python-plugin: wasm-target
	cargo test --locked --workspace --test e2e guides::python::the_guide_to_plugins -- --ignored

# Seeded layers, overlaid both by Taskbag and by GEOS.
test-geometry: test-host $(PYTHON)
	TASKBAG=$(DEBUG_BINARY) $(PYTHON)/python tests/check_geometry.py

# Written files, held to the validators of GeoPackage and GeoParquet, and searched and edited by GDAL.
test-formats: test-host $(PYTHON) $(TOOLS)/gdal-utils
	TASKBAG=$(DEBUG_BINARY) PYTHONPATH=$(TOOLS)/gdal-utils $(PYTHON)/python tests/check_formats.py

# Real layers with known answers, read back by GDAL. They are public data, which is kept beside the checkout.
test-shared: test-host $(PYTHON)
	@test -d ../shared/data || echo "skipped: there are no real layers in ../shared"
	@test ! -d ../shared/data || for suite in pairs predicates gml faults clips; do \
		TASKBAG=$(DEBUG_BINARY) $(PYTHON)/python ../shared/tools/check_overlay.py $$suite || exit; \
	done
	@test ! -d ../shared/data || for suite in formats tools; do \
		TASKBAG=$(DEBUG_BINARY) $(PYTHON)/python ../shared/tools/check_toolkit.py $$suite || exit; \
	done
	@test ! -d ../shared/data || { export TASKBAG=$(DEBUG_BINARY) PYTHONPATH=$(CURDIR)/../shared/tools; \
		$(PYTHON)/python -B -m check_overlay faults --data ../shared/data/wrong-answers && \
		$(PYTHON)/python -B -c 'import check_defaults as d, check_stress as s; d.CHECKS += [s.collapsed_sliver]; exit(d.main())'; }

# It builds the release too, so it is not part of `make test`.
test-upgrade: $(RELEASED)/target/debug/taskbag tests/azurite/node_modules
	TASKBAG_RELEASED=$< cargo test --locked --workspace --test e2e upgrade:: -- --include-ignored
	@test -d ../shared/tools || echo "skipped: there is no upgrade check in ../shared"
	@test ! -d ../shared/tools || python3 ../shared/tools/check_upgrade.py $< $(DEBUG_BINARY) $(RELEASED)

$(RELEASED)/target/debug/taskbag: | wasm-target
	mkdir -p $(RELEASED) && git archive $(RELEASE) | tar -x -C $(RELEASED)
	cd $(RELEASED) && cargo test --locked --workspace --test e2e --no-run

lint: wasm-target $(PYTHON) tests/console/node_modules
	cargo fmt --check --all
	cd plugins && cargo fmt --check --all
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cd plugins && $(NATIVE) cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	cd plugins && $(NATIVE) cargo clippy --locked --workspace --exclude gis-formats-fuzz --target $(WASM) -- -D warnings
	$(PYTHON)/ruff check .
	$(PYTHON)/ruff format --check .
	rm -rf $(BINDINGS)
	$(PYTHON)/componentize-py $(addprefix --wit-path ,wit/task wit/folders wit/net $(PYTHON_SDK)/taskbag_sdk/build/wit) \
		--world taskbag:python/python-plugin bindings $(BINDINGS)
	MYPYPATH=$(PYTHON_SDK):$(BINDINGS) $(PYTHON)/mypy $(PYTHON_SDK) sdk/python/hatch_build.py sdk/templates/python benches release \
		tests/check_geometry.py tests/check_formats.py plugins/libs/crs/tools plugins/libs/gis-formats/tools
	npm run --prefix tests/console lint

# Needs micromamba, to install actionlint.
lint-workflows: $(TOOLS)/actionlint
	$</bin/actionlint

# Zig compiles the C code for them. No plugin is bundled, since plugins are the same on every system.
check-systems: $(RELEASE_TOOLS)
	rustup target add $(OTHER_SYSTEMS)
	mkdir -p target/no-plugins
	PATH=$(CURDIR)/$(RELEASE_TOOLS):$$PATH TASKBAG_PREBUILT_PLUGINS=target/no-plugins \
		cargo-zigbuild check --locked --package taskbag $(addprefix --target ,$(OTHER_SYSTEMS))

# Needs cargo-deny, and the network for its database of advisories.
audit:
	cargo deny check
	cargo deny --manifest-path plugins/Cargo.toml check --config deny.toml

soak:
	cargo run --release --locked --package taskbag-simulation --no-default-features --example simulate -- soak
	cargo test --release --locked --package taskbag-simulation --no-default-features --test simulation -- --ignored schedules::

# For example, make bench BENCH="--quick intersection rate".
bench: build $(TOOLS)/peers/bin tests/azurite/node_modules
	benches/install-servers
	tests/cluster/install-servers >/dev/null
	cd plugins && $(NATIVE) cargo build --release --locked --package overlay --example native
	cargo build --release --locked --workspace --example ping_pong
	cd plugins && CARGO_TARGET_DIR=$(CURDIR)/target/guests cargo build --release --locked --target $(WASM) $(TEST_GUESTS)
	PYTHONPATH=$(PYTHON_SDK):$(CURDIR)/benches $(TOOLS)/peers/bin/python benches/run.py $(BENCH)

dist: wasm-target $(RELEASE_TOOLS)
	$(RELEASE_TOOLS)/python release/build.py

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)

# Set CHROMIUM and FIREFOX to the paths of the browsers, where apt is not at hand.
browser:
	@test -x "$${CHROMIUM:-/usr/bin/chromium}" || { $(APT) update --quiet && $(APT) install --yes --no-install-recommends chromium; }
	@test -x "$${FIREFOX:-/usr/bin/firefox-esr}" || { $(APT) update --quiet && $(APT) install --yes --no-install-recommends firefox-esr; }

%/node_modules: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund
	touch $@

$(TOOLS)/actionlint:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge actionlint

# The validator needs only Python, but its package asks for all of GDAL.
$(TOOLS)/gdal-utils: | $(PYTHON)
	$(PYTHON)/pip install --quiet --no-deps --target $@ gdal-utils==3.13.3.0

$(PYTHON): tests/requirements.txt
$(TOOLS)/peers/bin: benches/requirements.txt
$(RELEASE_TOOLS): release/requirements.txt
$(PYTHON) $(TOOLS)/peers/bin $(RELEASE_TOOLS):
	python3 -m venv $(@D)
	$@/pip install --quiet $(addprefix --requirement ,$^) || { rm -r $(@D); exit 1; }
	touch $@
