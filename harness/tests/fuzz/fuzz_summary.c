/* fuzz_summary.c: a stored summary, through every report, the verdicts and a merge with a second shard. */
#include "report/printer.h"
#include "report/report.h"
#include "results/merge.h"
#include "results/summary.h"
#include "tests/fuzz/fuzz.h"

static void print_everything(const json_t *summary)
{
    static void (*const formats[])(FILE *, const json_t *, const char *) = {json_terminal_run, junit_print,
                                                                            html_print, markdown_print_run};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct printer memory;
        printer_to_memory(&memory);
        formats[i](memory.out, summary, "/nonexistent");
        char *text = printer_take(&memory);
        fuzz_require(strlen(text) == memory.size && !strpbrk(text, "\033\r\a"),
                     "a control character reached a report");
        free(text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *summary = json_loadb((const char *)data, size, JSON_REJECT_DUPLICATES, NULL);
    if (json_is_object(summary) && !json_object_get(summary, "shard")) {
        print_everything(summary);
        json_t *other = json_deep_copy(summary), *merged = json_object();
        json_object_set_new(json_object_get(other, "shard"), "index", json_integer(1));
        json_t *runs = json_pack("[{s:s, s:O}, {s:s, s:o}]", "path", "a", "summary", summary, "path", "b",
                                 "summary", other);
        merge_runs(merged, runs, NULL);
        print_everything(merged);
        json_decref(runs);
        json_decref(merged);
    }
    json_decref(summary);
    return 0;
}
