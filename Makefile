# `make help` lists the targets. Each part's rules are in the .mk file beside its code.

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= python3
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes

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

.PHONY: all packages help clean
all: harness runtime ## Build build/gilroy and the reference runtime

packages:

include harness/harness.mk
include $(wildcard runtime/runtime.mk harness/*/*.mk ci/*.mk)

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 26

clean: ## Remove the build
	rm -rf $(BUILD)
