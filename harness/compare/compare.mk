$(BUILD)/compare-bench: $(BUILD)/harness/bench/compare_bench.o $(BUILD)/libharness.a
	$(SAY) LD $@
	$(QUIET)$(CC) $(LDFLAGS) -o $@ $^ $(HARNESS_LIBS)
