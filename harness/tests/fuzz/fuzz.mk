# Each fuzz_NAME.c here is a libFuzzer target, which starts from seeds/NAME/ and keeps what it learns in the build.

FUZZ_SECONDS ?= 30
FUZZ_CC ?= clang
FUZZ_BUILD ?= $(BUILD)/fuzz
FUZZ_TARGETS ?= $(patsubst harness/tests/fuzz/fuzz_%.c,%,$(wildcard harness/tests/fuzz/fuzz_*.c))
FUZZERS := $(FUZZ_TARGETS:%=$(BUILD)/fuzz_%)

$(FUZZERS): $(BUILD)/fuzz_%: $(BUILD)/harness/tests/fuzz/fuzz_%.o $(BUILD)/libharness.a
	$(SAY) LD $@
	$(QUIET)$(CC) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(HARNESS_LIBS)

.PHONY: fuzz fuzzers
fuzzers: $(FUZZERS)

fuzz: ## Fuzz each parser under ASan and UBSan, for FUZZ_SECONDS (30) each; needs clang
	@command -v $(FUZZ_CC) >/dev/null || { echo "make fuzz needs clang and libFuzzer (Debian: clang libclang-rt-dev)"; exit 2; }
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='-O1 -g' COVERAGE= \
		SANITIZE=address,undefined,fuzzer-no-link fuzzers
	@status=0; for name in $(FUZZ_TARGETS); do \
		corpus=$(FUZZ_BUILD)/corpus/$$name; log=$(FUZZ_BUILD)/$$name.log; seeds=harness/tests/fuzz/seeds/$$name; \
		mkdir -p $$corpus; [ -d $$seeds ] || seeds=; \
		if $(FUZZ_BUILD)/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=2048 \
			-artifact_prefix=$(FUZZ_BUILD)/$$name- $$corpus $$seeds >$$log 2>&1; \
		then echo "ok    $$name: $$(tail -n 1 $$log)"; \
		else status=1; tail -n 60 $$log; echo "FAIL  $$name: see $$log"; fi; \
	done; exit $$status
