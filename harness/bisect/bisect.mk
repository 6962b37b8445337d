# The simulation behind the figures in docs/bisect.md.

.PHONY: bench-bisect
bench-bisect: $(BUILD)/harness/tests/unit/test_bisect_statistics ## Simulate 5,000 flaky bisections at each of two rates
	$(QUIET)GILROY_HISTORIES=5000 $<
