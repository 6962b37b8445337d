# html.c embeds the page's files with .incbin, which the compiler's own dependencies miss.
$(BUILD)/harness/report/html.o: $(wildcard harness/report/page/*)
