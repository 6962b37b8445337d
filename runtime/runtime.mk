# The reference runtime. The top Makefile includes this file; it also works alone, from the top folder:
#   make -f runtime/runtime.mk BUILD=build-runtime runtime

BUILD ?= build
PYTHON ?= python3
TEST_PYTHON ?= $(PYTHON)
CFLAGS ?= -O2 -g
NVCC ?= nvcc
CUDA ?= $(if $(shell command -v $(NVCC)),1,0)
QUIET ?= $(if $(V),,@)
SAY ?= $(if $(V),@:,@printf '  %-4s %s\n')

RUNTIME_OUT := $(BUILD)/runtime
RUNTIME_OBJ := $(RUNTIME_OUT)/obj

# Prints an interpreter's extension suffix, header folder and ABI flags.
RUNTIME_QUERY := -c 'import sys, sysconfig as s; print(s.get_config_var("EXT_SUFFIX"), s.get_path("include"), sys.abiflags)'
RUNTIME_PYTHON := $(shell $(PYTHON) $(RUNTIME_QUERY))
RUNTIME_SUFFIX := $(word 1,$(RUNTIME_PYTHON))
RUNTIME_TAG := $(patsubst .%.so,%,$(RUNTIME_SUFFIX))
RUNTIME_INCLUDE := $(addprefix -isystem ,$(word 2,$(RUNTIME_PYTHON)))

# Stacks must show every deleter and callback, so there are no tail calls.
RUNTIME_CFLAGS := -std=c11 -D_GNU_SOURCE -Iruntime -Wall -Wextra -Wshadow -pthread -fPIC -fvisibility=hidden \
	-g -fno-optimize-sibling-calls -ffp-contract=off -MMD -MP
RUNTIME_LIBS := -pthread -lm

RUNTIME_HOST_SOURCES := $(wildcard $(addprefix runtime/,core/*.c cpu/*.c ops/*.c graph/*.c))
RUNTIME_HOST_OBJECTS := $(RUNTIME_HOST_SOURCES:runtime/%.c=$(RUNTIME_OBJ)/%.o)
RUNTIME_BINDINGS := $(patsubst runtime/python/%.c,%.o,$(wildcard runtime/python/*.c))

ifeq ($(CUDA),1)
# A driver that is older than the toolkit can't compile its PTX, so each family of GPUs gets machine code.
RUNTIME_CUDA_ARCH ?= -arch=all-major --threads 0
RUNTIME_CUDA_HOME := $(or $(CUDA_HOME),$(abspath $(dir $(realpath $(shell command -v $(NVCC))))..))
RUNTIME_DEVICE_OBJECTS := $(RUNTIME_OBJ)/cuda/backend.o $(RUNTIME_OBJ)/cuda/kernels.o
RUNTIME_DEVICE_LIBS := -L$(RUNTIME_CUDA_HOME)/lib64 -L$(RUNTIME_CUDA_HOME)/lib -l:libcudart_static.a \
	-Wl,--exclude-libs,libcudart_static.a -ldl -lrt
else
RUNTIME_DEVICE_OBJECTS := $(RUNTIME_OBJ)/cuda/absent.o
endif

# The limited API has no debug or free-threaded variant, so such an interpreter's headers can't build it.
RUNTIME_MODULES := $(RUNTIME_OUT)/reference$(RUNTIME_SUFFIX) \
	$(if $(word 3,$(RUNTIME_PYTHON)),,$(RUNTIME_OUT)/reference.abi3.so)

.PHONY: runtime
runtime: $(RUNTIME_MODULES) ## Build the reference runtime for PYTHON; CUDA=0 leaves out CUDA

define RUNTIME_COMPILE
@mkdir -p $(@D)
$(SAY) CC $<
$(QUIET)$(CC) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_CFLAGS) $(RUNTIME_EXTRA) -c $< -o $@
endef

define RUNTIME_LINK
$(SAY) LD $@
$(QUIET)$(CC) $(LDFLAGS) -shared $(filter %.o,$^) $(RUNTIME_DEVICE_LIBS) $(RUNTIME_LIBS) -o $@
endef

$(RUNTIME_OBJ)/%.o: runtime/%.c | packages
	$(RUNTIME_COMPILE)
$(RUNTIME_OBJ)/$(RUNTIME_TAG)/%.o: runtime/python/%.c | packages
	$(RUNTIME_COMPILE)
$(RUNTIME_OBJ)/abi3/%.o: runtime/python/%.c | packages
	$(RUNTIME_COMPILE)

# One thread runs every kernel, so their coverage counters need not be atomic, which is far slower.
$(RUNTIME_OBJ)/cpu/%.o: RUNTIME_EXTRA := -O3 $(if $(COVERAGE),-fprofile-update=single)
$(RUNTIME_OBJ)/$(RUNTIME_TAG)/%.o: RUNTIME_EXTRA := $(RUNTIME_INCLUDE)
$(RUNTIME_OBJ)/abi3/%.o: RUNTIME_EXTRA := $(RUNTIME_INCLUDE) -DPy_LIMITED_API=0x03080000
$(RUNTIME_OBJ)/cuda/backend.o: RUNTIME_EXTRA := -isystem $(RUNTIME_CUDA_HOME)/include

# The host side uses no C++ library, so the module links as C.
$(RUNTIME_OBJ)/%.o: runtime/%.cu
	@mkdir -p $(@D)
	$(SAY) NVCC $<
	$(QUIET)$(NVCC) -std=c++17 -O2 $(RUNTIME_CUDA_ARCH) -Iruntime -MMD -MP -c $< -o $@ \
		-Xcompiler -Wall,-Wextra,-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics

# Changing CUDA must link the modules again.
$(RUNTIME_OBJ)/cuda-$(CUDA).stamp:
	@mkdir -p $(@D) && rm -f $(@D)/cuda-*.stamp && touch $@

RUNTIME_SHARED := $(RUNTIME_HOST_OBJECTS) $(RUNTIME_DEVICE_OBJECTS) $(RUNTIME_OBJ)/cuda-$(CUDA).stamp

$(RUNTIME_OUT)/reference$(RUNTIME_SUFFIX): $(addprefix $(RUNTIME_OBJ)/$(RUNTIME_TAG)/,$(RUNTIME_BINDINGS)) $(RUNTIME_SHARED)
	$(RUNTIME_LINK)
$(RUNTIME_OUT)/reference.abi3.so: $(addprefix $(RUNTIME_OBJ)/abi3/,$(RUNTIME_BINDINGS)) $(RUNTIME_SHARED)
	$(RUNTIME_LINK)

# The top Makefile installs missing packages under this name.
.PHONY: packages
packages:

include runtime/tests/tests.mk
-include $(wildcard $(RUNTIME_OBJ)/*/*.d $(RUNTIME_OBJ)/tests/unit/*.d)
