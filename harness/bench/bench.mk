.PHONY: bench
bench: harness $(BUILD)/compare-bench ## Measure speed against the baselines; ROWS chooses rows, ROUNDS repeats
	$(QUIET)$(PYTHON) harness/bench/bench.py --build $(BUILD) $(if $(ROUNDS),--rounds $(ROUNDS)) $(ROWS)
