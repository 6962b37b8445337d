.PHONY: bench
bench: harness $(BUILD)/compare-bench $(BUILD)/forward-bench.so ## Measure speed against the baselines; ROWS chooses rows, ROUNDS repeats
	$(QUIET)$(PYTHON) harness/bench/bench.py --build $(BUILD) $(if $(ROUNDS),--rounds $(ROUNDS)) $(ROWS)

$(BUILD)/forward-bench.so: harness/bench/forward.c
	$(SAY) CC $<
	$(QUIET)$(CC) $(PROBE_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $<
