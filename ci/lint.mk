# The linters and formatters.

CORES := $(shell nproc)
SOURCE_FOLDERS := $(wildcard harness runtime scenarios fixtures ci)
sources = $(shell find $(SOURCE_FOLDERS) -name seeds -prune -o -type f -name '$(1)' -print | sort)
C_FILES = $(call sources,*.[ch]) $(call sources,*.cu)
TYPED_FILES = $(foreach file,$(call sources,*.py),$(if $(findstring /tests/,$(file)),,$(file)))
TIDY = xargs -P $(CORES) -I {} ci/tidy.sh {}

.PHONY: lint lint-packages lint-format lint-tidy lint-python lint-scripts format
lint: lint-format lint-python lint-scripts lint-tidy ## Run every linter; warnings are errors

lint-packages:
	$(NEED_PACKAGES) build test lint

lint-format: lint-packages
	$(SAY) LINT clang-format
	$(QUIET)clang-format --dry-run --Werror $(C_FILES)

# The CUDA back end's host code is checked where its headers are.
lint-tidy: lint-packages
	$(SAY) LINT clang-tidy
	$(QUIET)printf '%s\n' $(filter-out runtime/%,$(call sources,*.c)) | \
		$(TIDY) $(HARNESS_FLAGS) $(RUNTIME_INCLUDE)
	$(QUIET)printf '%s\n' $(filter-out $(if $(RUNTIME_CUDA_HOME),,runtime/cuda/backend.c), \
		$(filter runtime/%,$(call sources,*.c))) | $(TIDY) -std=c11 -D_GNU_SOURCE -Iruntime -Wall -Wextra \
		$(RUNTIME_INCLUDE) $(RUNTIME_CUDA_HOME:%=-isystem %/include) -isystem runtime/tests/emulator

# mypy takes one folder at a time: workloads in different folders may share a name. Those of the
# libraries' folders do not.
TYPED_FOLDERS = $(sort $(patsubst scenarios/real/%/,scenarios/real/*/,$(dir $(TYPED_FILES))))
lint-python: $(VENV)/test.stamp $(VENV)/lint.stamp
	$(SAY) LINT ruff
	$(QUIET)$(VENV)/bin/ruff check --quiet $(SOURCE_FOLDERS)
	$(QUIET)$(VENV)/bin/ruff format --check --quiet $(SOURCE_FOLDERS)
	$(SAY) LINT mypy
	$(QUIET)status=0; for folder in $(TYPED_FOLDERS:%='%'); do \
		$(VENV)/bin/mypy --no-error-summary $$folder*.py || status=1; done; exit $$status

lint-scripts: lint-packages
	$(SAY) LINT shellcheck
	$(QUIET)shellcheck .ci/run $(call sources,*.sh)
	$(SAY) LINT actionlint
	$(QUIET)PATH=$$PATH:.envs/actionlint/bin; if command -v actionlint >/dev/null; then actionlint; \
		else echo "actionlint is not installed, so the workflows were not checked."; fi

format: lint-packages $(VENV)/lint.stamp ## Format the C and Python sources
	$(QUIET)clang-format -i $(C_FILES)
	$(QUIET)$(VENV)/bin/ruff check --quiet --select I --fix $(SOURCE_FOLDERS)
	$(QUIET)$(VENV)/bin/ruff format --quiet $(SOURCE_FOLDERS)
