# The tests, alone, under the sanitizers, and with coverage.

.PHONY: test test-packages test-e2e test-parity test-silence test-sanitizers test-harness-sanitizers test-slurm coverage

test-packages:
	$(NEED_PACKAGES) build test

$(VENV)/bin/pip:
	$(NEED_PACKAGES) venv
	$(SAY) VENV $(VENV)
	$(QUIET)$(PYTHON) -m venv $(VENV)

$(VENV)/%.stamp: ci/requirements-%.txt | $(VENV)/bin/pip
	@echo "Installing into $(VENV):" $$(sed 's/#.*//' $<)
	$(QUIET)$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# The venv is made only where it is used.
TEST_NEEDS := test-packages $(if $(filter $(abspath $(VENV))/%,$(TEST_PYTHON)),$(VENV)/test.stamp)
$(UNIT_TESTS:%=%.o) $(BUILD)/harness/tests/unit/unit.o: | test-packages
test-runtime test-runtime-sanitizers test-gpu: | $(TEST_NEEDS)

test: test-unit test-runtime test-e2e ## Run the unit, runtime and end-to-end tests

# These tests often wait, so there is one more worker than there are cores.
E2E_JOBS ?= $(shell echo $$(($$(nproc) < 8 ? $$(nproc) + 1 : 8)))
test-e2e: all $(RUNTIME_STAND_IN) | $(TEST_NEEDS) ## Run the end-to-end tests; PYTEST_ARGS chooses among them
	$(QUIET)GILROY="$(abspath $(BUILD)/gilroy)" $(TEST_PYTHON) -m pytest -q -n $(E2E_JOBS) harness/tests/e2e $(PYTEST_ARGS)

test-silence: ## Run the correct workloads and programs for TRIALS (100000) trials in all; takes SEED
	$(QUIET)GILROY_TEST_TRIALS=$(or $(TRIALS),100000) GILROY_TEST_SEED=$(or $(SEED),1) \
		$(MAKE) test-e2e PYTEST_ARGS='-k test_silence'

# PyTorch is too large for the tests' own environment, where these tests skip themselves.
PARITY := $(abspath $(VENV))/parity/bin/python
test-parity: | test-packages ## Compare the runtime's operators with PyTorch's; needs micromamba, mamba or conda
	$(QUIET)ci/environments.sh torch-2.14
	$(QUIET)test -x $(PARITY) || .envs/torch-2.14/bin/python -m venv --system-site-packages $(VENV)/parity
	$(QUIET)$(PARITY) -m pip install --quiet --disable-pip-version-check -r ci/requirements-test.txt
	$(QUIET)$(PARITY) -c 'import torch'
	$(QUIET)$(MAKE) PYTHON=$(PARITY) runtime
	$(QUIET)PYTHONPATH=$(abspath $(BUILD))/runtime $(PARITY) -m pytest -q runtime/tests/test_torch.py

test-sanitizers: test-harness-sanitizers test-runtime-sanitizers ## Run the tests under the sanitizers

# Only the supervisor is instrumented here. Trials load the plain runtime, into a Python without ASan.
test-harness-sanitizers:
	$(QUIET)$(MAKE) BUILD=$(BUILD)-sanitizers runtime
	$(QUIET)$(MAKE) BUILD=$(BUILD)-sanitizers SANITIZE=address,undefined test-unit test-e2e

# Each trial process adds its own counts as it ends.
COVERED := $(BUILD)-coverage
COVERAGE_FLOOR ?= 90
GCOVR = gcovr --root . $(COVERED) --gcov-ignore-parse-errors --exclude '.*/(tests|bench|cuda)/' \
	--fail-under-line $(COVERAGE_FLOOR)

coverage: ## Run the tests and report line coverage of harness/ and of the runtime's CPU code
	$(NEED_PACKAGES) coverage
	$(QUIET)mkdir -p $(COVERED)/html && find $(COVERED) -name '*.gcda' -delete
	$(QUIET)status=0; $(MAKE) -k BUILD=$(COVERED) COVERAGE=1 CFLAGS='-O1 -g' CUDA=0 test || status=1; \
	for part in harness runtime; do \
		$(GCOVR) --filter $$part/ --txt $(COVERED)/$$part.txt \
			--html-details $(COVERED)/html/$$part.html || status=1; \
		cat $(COVERED)/$$part.txt; \
	done; echo "Line by line: $(COVERED)/html/harness.html and runtime.html"; exit $$status

test-slurm: harness ## Run a campaign on a one-node Slurm, with one task killed and requeued; needs root
	$(NEED_PACKAGES) slurm
	$(QUIET)ci/slurm/cluster.sh ci/slurm/requeue.sh $(BUILD)/gilroy
