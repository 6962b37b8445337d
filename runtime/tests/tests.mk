# The runtime's tests. Included by runtime/runtime.mk.

RUNTIME_MAKE = $(MAKE) --no-print-directory -f runtime/runtime.mk BUILD='$(BUILD)' CUDA=$(CUDA) CC='$(CC)' \
	CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)'

RUNTIME_UNIT := $(RUNTIME_OUT)/tests/unit
RUNTIME_UNIT_OBJECTS := $(patsubst runtime/%.c,$(RUNTIME_OBJ)/%.o,$(wildcard runtime/tests/unit/*.c))
RUNTIME_WRAPPED := malloc calloc realloc posix_memalign free pthread_create

$(RUNTIME_UNIT): $(RUNTIME_UNIT_OBJECTS) $(RUNTIME_HOST_OBJECTS) $(RUNTIME_OBJ)/cuda/absent.o
	@mkdir -p $(@D)
	$(SAY) LD $@
	$(QUIET)$(CC) $(LDFLAGS) $^ $(RUNTIME_WRAPPED:%=-Wl,--wrap=%) $$(pkg-config --libs check) $(RUNTIME_LIBS) -o $@

$(RUNTIME_OUT)/tests/libhost.so: $(RUNTIME_OBJ)/tests/host.o
	@mkdir -p $(@D)
	$(SAY) LD $@
	$(QUIET)$(CC) $(LDFLAGS) -shared $^ $(RUNTIME_LIBS) -o $@

# The module again, with the CUDA back end's source compiled for the host.
RUNTIME_EMULATED := $(RUNTIME_OUT)/emulated/reference$(RUNTIME_SUFFIX)

$(RUNTIME_OBJ)/emulated/backend.o: RUNTIME_EXTRA := -isystem runtime/tests/emulator
$(RUNTIME_OBJ)/emulated/backend.o: runtime/cuda/backend.c runtime/tests/emulator/cuda_runtime_api.h
	$(RUNTIME_COMPILE)

$(RUNTIME_OBJ)/emulated/kernels.o: runtime/cuda/kernels.cu $(wildcard runtime/tests/emulator/*.h)
	@mkdir -p $(@D)
	$(SAY) CXX $<
	$(QUIET)$(CXX) -std=c++17 -O1 -g -Wall -Wextra -fPIC -fvisibility=hidden -fno-exceptions -fno-strict-aliasing \
		-Iruntime -Iruntime/tests/emulator -MMD -MP -x c++ -c $< -o $@

$(RUNTIME_EMULATED): RUNTIME_DEVICE_LIBS := -ldl
$(RUNTIME_EMULATED): $(addprefix $(RUNTIME_OBJ)/$(RUNTIME_TAG)/,$(RUNTIME_BINDINGS)) $(RUNTIME_HOST_OBJECTS) \
		$(RUNTIME_OBJ)/emulated/backend.o $(RUNTIME_OBJ)/emulated/kernels.o
	@mkdir -p $(@D)
	$(RUNTIME_LINK)

# And with the CPU's kernels beneath the back end, which is quick enough for whole scenarios.
RUNTIME_STAND_IN := $(RUNTIME_OUT)/stand-in/reference$(RUNTIME_SUFFIX)

$(RUNTIME_OBJ)/tests/emulator/cpu_kernels.o: RUNTIME_EXTRA := -isystem runtime/tests/emulator
$(RUNTIME_STAND_IN): RUNTIME_DEVICE_LIBS := -ldl
$(RUNTIME_STAND_IN): $(addprefix $(RUNTIME_OBJ)/$(RUNTIME_TAG)/,$(RUNTIME_BINDINGS)) $(RUNTIME_HOST_OBJECTS) \
		$(RUNTIME_OBJ)/emulated/backend.o $(RUNTIME_OBJ)/tests/emulator/cpu_kernels.o
	@mkdir -p $(@D)
	$(RUNTIME_LINK)

# Python itself is not instrumented, so a sanitizer's library must be loaded ahead of it, but not into
# a launcher script such as pyenv's. Python keeps memory at exit; the unit tests look for leaks.
RUNTIME_SANITIZER := $(if $(findstring address,$(SANITIZE)),asan,$(if $(findstring thread,$(SANITIZE)),tsan))
RUNTIME_PYTEST = $(if $(RUNTIME_SANITIZER),env LD_PRELOAD=$$($(CC) -print-file-name=lib$(RUNTIME_SANITIZER).so) \
	ASAN_OPTIONS=detect_leaks=0) "$$($(PYTHON) -c 'import sys; print(sys.executable)')" -m pytest -q -rs -p no:cacheprovider \
	$(if $(RUNTIME_SANITIZER),--ignore runtime/tests/test_torch.py --capture=sys)
RUNTIME_DEVICE_TESTS := runtime/tests/test_device.py runtime/tests/test_torch.py --device cuda

# Forked children start threads, which ThreadSanitizer refuses by default.
RUNTIME_TEST_ENV := TSAN_OPTIONS='die_after_fork=0 halt_on_error=1' OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1

.PHONY: test-runtime test-runtime-sanitizers test-gpu runtime-unit runtime-pytest runtime-emulated runtime-gpu

test-runtime: ## Test the reference runtime with TEST_PYTHON, which needs pytest and NumPy
	+@$(RUNTIME_MAKE) PYTHON='$(TEST_PYTHON)' runtime-unit runtime-pytest $(if $(SANITIZE),,runtime-emulated)

test-runtime-sanitizers: ## Test the reference runtime under ASan with UBSan, and under TSan
	+@for kind in address,undefined thread; do \
		$(RUNTIME_MAKE) PYTHON='$(TEST_PYTHON)' BUILD=$(BUILD)/runtime-$${kind%,*} CUDA=0 SANITIZE=$$kind \
			CFLAGS="-O1 -g -fsanitize=$$kind -fno-sanitize-recover=all -fno-omit-frame-pointer" \
			LDFLAGS=-fsanitize=$$kind runtime-unit runtime-pytest || exit; \
	done

test-gpu: ## Test the CUDA back end on a GPU, or say why that can't be done here
	+@$(RUNTIME_MAKE) PYTHON='$(TEST_PYTHON)' runtime-gpu

runtime-unit: $(RUNTIME_UNIT)
	$(QUIET)$(RUNTIME_TEST_ENV) $<

runtime-pytest: runtime $(RUNTIME_OUT)/tests/libhost.so
	$(QUIET)PYTHONPATH=$(abspath $(RUNTIME_OUT)) $(RUNTIME_TEST_ENV) $(RUNTIME_PYTEST) runtime/tests \
		--ignore runtime/tests/test_device.py

runtime-emulated: $(RUNTIME_EMULATED)
	$(QUIET)PYTHONPATH=$(abspath $(<D)) $(RUNTIME_TEST_ENV) $(RUNTIME_PYTEST) runtime/tests/test_device.py

runtime-gpu: runtime
	$(QUIET)export PYTHONPATH=$(abspath $(RUNTIME_OUT)); \
	reason=$$($(PYTHON) -c 'import reference; print(reference.cuda_unavailable() or "")') || exit; \
	if [ -n "$$reason" ]; then echo "test-gpu: skipped: $$reason"; \
	else $(RUNTIME_TEST_ENV) $(RUNTIME_PYTEST) $(RUNTIME_DEVICE_TESTS); fi
