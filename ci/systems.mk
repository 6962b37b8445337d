# Other systems: the oldest and a new glibc, and arm64. ci/system.sh builds each under .envs.

.PHONY: wheel-manylinux test-glibc test-arm64 test-arm64-all arm64-quick arm64-slow

OLDEST_SYSTEM := glibc-2.28
GLIBC_SYSTEMS ?= $(OLDEST_SYSTEM) glibc-2.41

# Not under BUILD, since a system sees nothing but the checkout.
MANYLINUX := build/$(OLDEST_SYSTEM)

wheel-manylinux: ## Build a wheel in dist/ for glibc 2.28 and later; needs micromamba
	$(QUIET)rm -rf $(MANYLINUX)/dist && ci/system.sh $(OLDEST_SYSTEM) env GILROY_BUILD=$(MANYLINUX) \
		python3 -m hatchling build --target wheel --directory $(MANYLINUX)/dist >/dev/null
	$(QUIET)install -D -m 644 -t "$(DIST)" $(MANYLINUX)/dist/*-manylinux_2_28_*.whl
	@ls "$(DIST)"/gilroy-$(VERSION)-*-manylinux_2_28_*.whl

test-glibc: wheel-manylinux ## Run the unit tests, and test that wheel, on glibc 2.28 and 2.41
	$(QUIET)status=0; for system in $(GLIBC_SYSTEMS); do \
		ci/system.sh $$system make -j$(CORES) BUILD=build/$$system NEED_PACKAGES=@: all test-unit || status=1; \
		ci/system.sh $$system ci/check-wheel.sh $(MANYLINUX)/dist/*.whl -n $(E2E_JOBS) $(PYTEST_ARGS) || status=1; \
	done; exit $$status

ARM64 := $(abspath $(BUILD))/arm64
ARM64_ROOT := $(abspath .envs/arm64)
ARM64_PYTHON := $(abspath ci/arm64-python.sh)
ARM64_MAKE = PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_ROOT)/usr/share/pkgconfig \
	$(MAKE) --output-sync BUILD=$(ARM64) CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)' \
	AR=aarch64-linux-gnu-ar CFLAGS='$(CFLAGS) -Werror' PYTHON=$(ARM64_PYTHON) CUDA=0

# An emulated supervisor can't start its keeper, which is itself. So this machine's runs the arm64 trials.
ARM64_TRIALS = GILROY=$(abspath $(BUILD))/gilroy ARM64_PROBE=$(ARM64)/libgilroy-probe.so

test-arm64: harness ## Cross-compile for arm64; run the quick unit tests and one trial under qemu-user
	$(NEED_PACKAGES) test arm64
	$(QUIET)ci/system.sh arm64
	+$(QUIET)$(ARM64_MAKE) arm64-quick
	$(QUIET)$(ARM64_TRIALS) ci/arm64-pytest.sh \
		harness/tests/e2e/test_guard.py::test_finding_names_the_releaser_and_the_python_line

test-arm64-all: test-arm64 ## The same, then the slow unit tests, more trials and the reference runtime
	$(NEED_PACKAGES) arm64-all
	+$(QUIET)$(ARM64_MAKE) arm64-slow
	$(QUIET)$(ARM64_TRIALS) ci/arm64-pytest.sh -n $(CORES) \
		$(patsubst %,harness/tests/e2e/test_%.py,crashes guard oom)
	$(QUIET)rm -rf $(ARM64)/run && $(ARM64_TRIALS) PYTHONPATH=$(ARM64)/runtime $(BUILD)/gilroy run \
		--python $(ARM64_PYTHON) --out $(ARM64)/run scenarios/dlpack-segfault.yaml scenarios/worker-oom.yaml

# The rest is for ARM64_MAKE.
ARM64_SLOW_TESTS := $(filter %/test_bisect_statistics,$(UNIT_TESTS)) $(RUNTIME_UNIT)
ARM64_QUICK_TESTS := $(filter-out $(ARM64_SLOW_TESTS),$(UNIT_TESTS))
arm64-quick: harness runtime $(ARM64_SLOW_TESTS) $(ARM64_QUICK_TESTS:=.emulate)
arm64-slow: $(ARM64_SLOW_TESTS:=.emulate)

%.emulate: %
	$(QUIET)QEMU_LD_PREFIX=$(ARM64_ROOT) qemu-aarch64 $<
