# The nightly job. ci/nightly.sh reads its variables, which make passes on from the command line.

ifndef NIGHT
NIGHT := results/nightly/$(shell date -u +%Y%m%d-%H%M%S)
endif
NIGHTLY = BUILD='$(BUILD)' PYTHON='$(PYTHON)' ci/nightly.sh

.PHONY: nightly nightly-packages nightly-run nightly-report
nightly-packages:
	$(NEED_PACKAGES) nightly

nightly: harness nightly-packages ## Run every leg, with DURATION (1h) for the built-in scenarios; then merge, record and bisect
	$(QUIET)$(NIGHTLY) run "$(NIGHT)"; [ $$? -le 1 ] && $(NIGHTLY) report "$(NIGHT)"

nightly-run: harness nightly-packages ## The first half of nightly, for one SHARD=K/N; takes SEED and NIGHT
	$(QUIET)$(NIGHTLY) run "$(NIGHT)"

nightly-report: harness nightly-packages ## The second half of nightly, once NIGHT holds every shard
	$(QUIET)$(NIGHTLY) report "$(NIGHT)"
