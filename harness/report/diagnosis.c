#include "report/diagnosis.h"

#include "protocol/limits.h"

enum { MIN_LABEL = 9, WIDEST_LABEL = 18, WIDEST_ALIGNED = 48 };

static int widen(int width, const char *text, int most)
{
    int own = (int)g_utf8_strlen(text, -1);
    return own > width && own <= most ? own : width;
}

void diagnosis_print_rows(const struct printer *printer, const struct rows *rows, int indent)
{
    int labels = MIN_LABEL, names = 0;
    list_foreach (row, *rows) {
        labels = widen(labels, row->label, WIDEST_LABEL);
        if (row->aside && row->aside[0])
            names = widen(names, row->text, WIDEST_ALIGNED);
    }
    list_foreach (row, *rows) {
        print_column(printer, STYLE_PLAIN, indent, "");
        print_column(printer, STYLE_DIM, labels, row->label);
        print_text(printer, STYLE_PLAIN, "  ");
        if (row->command) {
            print_text(printer, STYLE_COMMAND, "%s\n", row->text);
        } else if (row->aside && row->aside[0]) {
            print_column(printer, STYLE_PLAIN, names, row->text);
            print_text(printer, STYLE_DIM, "   %s\n", row->aside);
        } else {
            print_prose(printer, STYLE_PLAIN, indent + labels + 2, row->text);
        }
    }
}

/* The last words of a dying process are often the real message. */
static void add_last_output(struct rows *rows, const char *output)
{
    AUTO(strings) lines = text_lines(output);
    size_t first = lines.count > MAX_TERMINAL_OUTPUT ? lines.count - MAX_TERMINAL_OUTPUT : 0;
    for (size_t i = first; i < lines.count; i++) {
        g_autofree char *line = text_clip(lines.items[i], MAX_OUTPUT_WIDTH);
        rows_take(rows, i == first ? "output" : "", g_strdup_printf("| %s", line));
    }
}

static const char *status_in_words(const char *status)
{
    return text_equals(status, "back")    ? "back, after it was gone"
           : text_equals(status, "known") ? "seen in earlier runs"
                                          : status;
}

void diagnosis_print(const struct printer *printer, const struct finding *finding, const char *folder)
{
    print_indented(printer, STYLE_BOLD, 2, finding->title);
    AUTO(rows) rows = wording_facts(finding);
    wording_evidence(&rows, finding, MAX_TERMINAL_EVIDENCE);
    list_foreach (note, finding->notes)
        rows_add(&rows, "note", note);
    if (finding->kind->last_words)
        add_last_output(&rows, finding->output);
    if (finding->history)
        rows_add(&rows, "history", status_in_words(finding->history->status));
    struct row *replay = rows_take(&rows, "replay", wording_command("replay", folder, finding));
    if (replay)
        replay->command = true;
    else
        rows_add(&rows, "id", finding->id);
    diagnosis_print_rows(printer, &rows, ROW_INDENT);
}
