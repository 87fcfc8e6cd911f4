# `make` builds target/primes.wasm, and `make check` checks its types and runs it.

TASKBAG ?= taskbag
VENV := target/venv
WIT := ../../wit/task
COMPONENTIZE := $(VENV)/bin/componentize-py --wit-path $(WIT) --world task-plugin

target/primes.wasm: primes.py $(WIT)/task.wit $(VENV)/installed
	$(COMPONENTIZE) componentize primes --output $@

$(VENV)/installed: requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement requirements.txt
	touch $@

target/bindings: $(WIT)/task.wit $(VENV)/installed
	rm -rf $@
	$(COMPONENTIZE) bindings $@

# There are 3,001,134 primes below fifty million.
.PHONY: check
check: target/primes.wasm target/bindings
	MYPYPATH=target/bindings $(VENV)/bin/mypy --strict --follow-imports=silent primes.py
	$(TASKBAG) run --store target/store --json $< --below 50000000 | grep -E '"primes": ?3001134\b'
