#include "report/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "report/wording.h"

enum {
    MIN_LABEL = 9,
    MAX_LABEL = 18,
    MAX_ALIGNED = 48,
    MAX_EVIDENCE = 12,
    OUTPUT_LINES = 5,
    OUTPUT_WIDTH = 200
};

static int widest(const json_t *rows, const char *key, int least, int most, const char *having)
{
    int width = least;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        int own = text_width(json_get_text(row, key));
        if (json_get_text(row, having)[0] && own > width && own <= most)
            width = own;
    }
    return width;
}

void diagnosis_print_rows(const struct printer *printer, const json_t *rows, int indent)
{
    int labels = widest(rows, "label", MIN_LABEL, MAX_LABEL, "text"),
        names = widest(rows, "text", 0, MAX_ALIGNED, "aside");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *text = json_get_text(row, "text"), *aside = json_get_text(row, "aside");
        enum style style = (enum style)json_get_integer(row, "style");
        print_column(printer, STYLE_PLAIN, indent, "");
        print_column(printer, STYLE_DIM, labels, json_get_text(row, "label"));
        print_text(printer, STYLE_PLAIN, "  ");
        if (!aside[0] && style != STYLE_COMMAND) {
            print_prose(printer, style, indent + labels + 2, text);
            continue;
        }
        print_column(printer, style, aside[0] ? names : 0, text);
        print_text(printer, STYLE_DIM, "%s%s", aside[0] ? "   " : "", aside);
        print_end(printer);
    }
}

static void add_evidence(json_t *rows, const json_t *finding)
{
    json_t *evidence = wording_evidence(finding);
    size_t count = json_array_size(evidence);
    for (size_t i = 0; i < count && i < MAX_EVIDENCE; i++)
        json_array_append(rows, json_array_get(evidence, i));
    if (count > MAX_EVIDENCE)
        wording_add_row(rows, "", g_strdup_printf("and %zu more in the report", count - MAX_EVIDENCE));
    json_decref(evidence);
}

/* The last words of a dying process are often the real message. */
static void add_last_output(json_t *rows, const json_t *finding)
{
    static const char *const kinds[] = {"crash", "oom", "exception"};
    bool telling = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        telling |= strcmp(json_get_text(finding, "kind"), kinds[i]) == 0;
    struct strings lines = text_lines(telling ? json_get_text(finding, "output") : "");
    size_t first = lines.count > OUTPUT_LINES ? lines.count - OUTPUT_LINES : 0;
    for (size_t i = first; i < lines.count; i++) {
        char *line = text_clip(lines.items[i], OUTPUT_WIDTH);
        wording_add_row(rows, i == first ? "output" : "", g_strdup_printf("| %s", line));
        free(line);
    }
    strings_free(&lines);
}

static char *history_in_words(const json_t *finding)
{
    const char *status = json_get_text(json_object_get(finding, "history"), "status");
    return g_strdup(strcmp(status, "back") == 0    ? "back, after it was gone"
                    : strcmp(status, "known") == 0 ? "seen in earlier runs"
                                                   : status);
}

void diagnosis_print(const struct printer *printer, const json_t *finding, const char *folder)
{
    print_text(printer, STYLE_PLAIN, "  ");
    print_prose(printer, STYLE_BOLD, 2, json_get_text(finding, "title"));
    json_t *rows = wording_facts(finding);
    add_evidence(rows, finding);
    const json_t *notes = json_object_get(finding, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            wording_add_row(rows, "note", g_strdup(json_string_value(json_array_get(notes, i))));
    add_last_output(rows, finding);
    wording_add_row(rows, "history", history_in_words(finding));
    char *command = wording_command("replay", folder, finding);
    if (command) {
        wording_add_row(rows, "replay", command);
        json_add_integer(json_array_get(rows, json_array_size(rows) - 1), "style", STYLE_COMMAND);
    } else {
        wording_add_row(rows, "id", g_strdup(json_get_text(finding, "id")));
    }
    diagnosis_print_rows(printer, rows, ROW_INDENT);
    json_decref(rows);
}
