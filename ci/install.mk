# Installation. The command finds its parts from its own place, so no path is built in.

PREFIX ?= /usr/local
DIST ?= dist
INSTALLED = $(DESTDIR)$(PREFIX)

# The demo is the checkout's layout in small, so that the scenarios' relative paths hold.
DEMO_FILES := $(wildcard scenarios/*.yaml scenarios/*.py) \
	$(shell find fixtures -name __pycache__ -prune -o -type f -print)

all: $(BUILD)/demo
$(BUILD)/demo: $(DEMO_FILES) scenarios
	$(QUIET)rm -rf $@ $@.new && mkdir -p $@.new/build && cp --parents $(DEMO_FILES) $@.new
	$(QUIET)ln -s ../../runtime $@.new/build/runtime && mv $@.new $@

$(BUILD)/gilroy.1: docs/gilroy.1.in ci/man-page.sh $(BUILD)/gilroy
	$(SAY) MAN $@
	$(QUIET)ci/man-page.sh $(BUILD)/gilroy $(VERSION) <$< >$@

# For the wheel. An old-style RPATH also serves the libraries' own dependencies; a RUNPATH would not.
$(BUILD)/gilroy-bundled: $(BUILD)/harness/cli/main.o $(BUILD)/libharness.a
	$(SAY) LD $@
	$(QUIET)$(CC) $(LDFLAGS) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/gilroy/libs' -o $@ $^ $(HARNESS_LIBS)

PROGRAM := $(BUILD)/gilroy$(if $(BUNDLE),-bundled)

.PHONY: install uninstall wheel test-installs
install: all $(PROGRAM) $(BUILD)/gilroy.1 ## Install under PREFIX (/usr/local); honours DESTDIR
	$(SAY) COPY "$(INSTALLED)"
	$(QUIET)umask 022 && parts="$(INSTALLED)/lib/gilroy" && rm -rf "$$parts/demo" "$$parts/python" && \
	install -D $(PROGRAM) "$(INSTALLED)/bin/gilroy" && \
	install -D -m 644 -t "$(INSTALLED)/share/man/man1" $(BUILD)/gilroy.1 && \
	install -D -t "$$parts" $(BUILD)/libgilroy-probe.so && \
	install -D -m 644 -t "$$parts/python/gilroy" harness/python/gilroy/*.py harness/python/gilroy/py.typed && \
	install -D -t "$$parts/demo/build/runtime" $(BUILD)/runtime/reference*.so && \
	for file in $(DEMO_FILES); do install -D -m 644 $$file "$$parts/demo/$$file" || exit; done

uninstall: ## Remove what `make install` put under PREFIX
	rm -rf "$(INSTALLED)/bin/gilroy" "$(INSTALLED)/share/man/man1/gilroy.1" "$(INSTALLED)/lib/gilroy"

wheel: all | $(VENV)/bin/pip ## Build a wheel in dist/, with its shared libraries bundled
	$(SAY) PIP $(DIST)
	$(QUIET)MAKEFLAGS= GILROY_BUILD=$(BUILD) $(VENV)/bin/pip wheel --quiet --disable-pip-version-check \
		--no-deps --wheel-dir "$(DIST)" .
	@ls "$(DIST)"/gilroy-$(VERSION)-*.whl

test-installs: all ## Try each way to install; WAYS chooses among make, wheel and git
	$(NEED_PACKAGES) venv test
	$(QUIET)PYTHON='$(PYTHON)' ci/check-installs.sh $(BUILD) $(WAYS)
