# The checks that need a GPU; see docs/gpu.md.

GPU_KIT := gpu-kit
OUT ?= results
# A machine that lacks the supervisor's libraries takes it from the kit, and builds only the runtime.
USES_KIT = $(shell test -d $(GPU_KIT) && ! pkg-config --exists $(HARNESS_PACKAGES) 2>/dev/null && echo yes)

.PHONY: gpu-check gpu-kit
gpu-check: ## Run every check that needs a GPU, and write one table under OUT (results); ROWS chooses
	$(QUIET)INSTALL_PACKAGES=no $(MAKE) -s -j$$(nproc) \
		$(if $(USES_KIT),-f runtime/runtime.mk CPPFLAGS=-I$(GPU_KIT)/include runtime,harness runtime)
	$(QUIET)PYTHONPATH="$(abspath $(BUILD))/runtime$${PYTHONPATH:+:$$PYTHONPATH}" $(PYTHON) ci/gpu_check.py \
		$(if $(USES_KIT),$(GPU_KIT)/bin,$(BUILD))/gilroy "$(OUT)/gpu-check-$$(date -u +%Y%m%d-%H%M%S)" $(ROWS)

# The wheel's supervisor needs only a glibc of 2.28 or later.
gpu-kit: wheel-manylinux ## Gather in gpu-kit/ what gpu-check needs on a machine that can't build the supervisor
	$(QUIET)rm -rf $(GPU_KIT) && $(PYTHON) -m zipfile -e $(MANYLINUX)/dist/*.whl $(GPU_KIT)/wheel
	$(QUIET)install -D -t $(GPU_KIT)/bin $(GPU_KIT)/wheel/*.data/scripts/gilroy
	$(QUIET)mv $(GPU_KIT)/wheel/*.data/data/lib $(GPU_KIT) && rm -r $(GPU_KIT)/wheel
	$(QUIET)install -D -m 644 -t $(GPU_KIT)/include/dlpack .envs/$(OLDEST_SYSTEM)/usr/include/dlpack/dlpack.h
	@du -sh $(GPU_KIT)
