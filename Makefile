# `make help` lists the targets. Each part's rules are in the .mk file beside its code.

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= python3
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes

# The environment that holds the tests' and linters' Python packages.
VENV ?= .venv
TEST_PYTHON ?= $(abspath $(VENV))/bin/python

ifdef SANITIZE
override CFLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
override LDFLAGS += -fsanitize=$(SANITIZE)
endif
ifdef COVERAGE
override CFLAGS += --coverage -fprofile-update=atomic -DGILROY_COVERAGE
override LDFLAGS += --coverage
endif

# V=1 shows whole commands.
QUIET := $(if $(V),,@)
SAY := $(if $(V),@:,@printf '  %-4s %s\n')
MAKEFLAGS += --no-print-directory

.DELETE_ON_ERROR:
.PHONY: all packages stress stress-real help clean
all: harness runtime ## Build build/gilroy and the reference runtime

NEED_PACKAGES = @CC='$(CC)' PYTHON='$(PYTHON)' ci/packages.sh

packages:
	$(NEED_PACKAGES) build

# The runtime's rules ask Python for their file names. Where it is still to be installed, making this
# included file installs it, and make then reads the rules again.
ifeq ($(shell command -v $(PYTHON))$(filter help clean,$(MAKECMDGOALS)),)
ifneq ($(PYTHON)$(MAKE_RESTARTS),python3)
$(error PYTHON is $(PYTHON), which does not exist)
endif
include $(BUILD)/python-installed.mk
$(BUILD)/python-installed.mk: packages
	@mkdir -p $(@D) && touch $@
else
include harness/harness.mk runtime/runtime.mk
include $(wildcard harness/*/*.mk harness/tests/*/*.mk ci/*.mk)
endif

# The built-in scenarios look for the runtime in build/; PYTHONPATH comes first, and serves any other BUILD.
GILROY = PYTHONPATH="$(abspath $(BUILD))/runtime$${PYTHONPATH:+:$$PYTHONPATH}" $(BUILD)/gilroy
RUN_OPTIONS = $(if $(SEED),--seed $(SEED)) $(if $(JOBS),--jobs $(JOBS)) $(OPTIONS)

stress: all ## Run the built-in scenarios; takes PYTHON, SEED, JOBS and OPTIONS
	$(QUIET)$(GILROY) run --python $(PYTHON) $(RUN_OPTIONS) scenarios

# A folder stands only for the scenarios directly in it, so each library's is named too.
REAL ?= $(sort $(dir $(wildcard scenarios/real/*.yaml scenarios/real/*/*.yaml)))
stress-real: harness ## Build the environments of scenarios/real and run it; REAL chooses files or folders
	$(QUIET)ci/environments.sh $(REAL); built=$$?; $(BUILD)/gilroy run $(RUN_OPTIONS) $(REAL) && exit $$built

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 26

clean: ## Remove the build
	rm -rf $(BUILD) $(BUILD)-coverage $(BUILD)-sanitizers
