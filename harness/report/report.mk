# These embed files with .incbin, which the compiler's own dependencies miss.
$(BUILD)/harness/report/html.o: $(wildcard harness/report/page/*)
$(BUILD)/harness/report/reproducer.o: $(wildcard harness/report/script/*.py)
