/* terminal_history.c: the findings of many runs, as gilroy history lists them. */
#include <stdlib.h>
#include <string.h>

#include "report/diagnosis.h"
#include "report/report.h"
#include "report/wording.h"
#include "results/rate.h"

enum { STATUS_WIDTH = 7, ID_WIDTH = 10, KIND_WIDTH = 15 };

static json_t *facts_of(const json_t *row)
{
    json_t *facts = json_array();
    const char *setting = json_get_text(row, "setting");
    long long hits = json_get_integer(row, "hits"), trials = json_get_integer(row, "trials");
    long long clean = json_get_integer(row, "clean_trials");
    struct interval rate = rate_interval(hits, trials);
    wording_add_row(
        facts, "scenario",
        g_strdup_printf("%s%s%s", json_get_text(row, "scenario"), setting[0] ? ", on Python " : "", setting));
    wording_add_row(facts, "rate",
                    g_strdup_printf("%lld of %lld trial%s: %.3g%% to %.3g%%, at 95%% confidence", hits,
                                    trials, wording_plural(trials), 100 * rate.low, 100 * rate.high));
    wording_add_row(facts, "seen",
                    g_strdup_printf("first on %.10s, last on %.10s", json_get_text(row, "first_seen"),
                                    json_get_text(row, "last_seen")));
    if (clean)
        wording_add_row(facts, "since",
                        g_strdup_printf("%lld trial%s without it", clean, wording_plural(clean)));
    wording_add_row(facts, "last clean", g_strdup(json_get_text(row, "last_clean")));
    wording_add_row(facts, "folder", g_strdup(json_get_text(row, "folder")));
    return facts;
}

void terminal_history(FILE *out, const json_t *rows)
{
    struct printer printer = printer_for(out);
    if (!json_array_size(rows))
        fputs("No run in the history has had a finding.\n", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *status = json_get_text(row, "status");
        enum style style = strcmp(status, "gone") == 0    ? STYLE_GOOD
                           : strcmp(status, "known") == 0 ? STYLE_WARN
                                                          : STYLE_BAD;
        print_column(&printer, style, STATUS_WIDTH, status);
        print_column(&printer, STYLE_PLAIN, ID_WIDTH, json_get_text(row, "id"));
        print_column(&printer, STYLE_PLAIN, KIND_WIDTH, json_get_text(row, "kind"));
        print_text(&printer, STYLE_BOLD, "%s", json_get_text(row, "title"));
        print_end(&printer);
        json_t *facts = facts_of(row);
        diagnosis_print_rows(&printer, facts, ROW_INDENT);
        json_decref(facts);
    }
}
