#include "report/report.h"

#include "report/html.h"
#include "report/junit.h"
#include "report/printer.h"
#include "util/files.h"

static const struct {
    const char *file;
    void (*print)(FILE *out, const struct summary *summary, const char *folder);
} formats[] = {
    {JUNIT_FILE, junit_print},
    {HTML_FILE, html_print},
};

bool report_write_files(const struct summary *summary, const char *folder, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(formats); i++) {
        struct printer memory;
        printer_to_memory(&memory);
        formats[i].print(memory.out, summary, folder);
        g_autofree char *text = printer_take(&memory), *path = path_join(folder, formats[i].file);
        ok = file_write(path, text, memory.size, err);
    }
    return ok;
}

bool report_finish_run(struct run_folder *run, struct error *err)
{
    /* The summary goes last, so that a complete one has its reports, and it is tried even if they failed. */
    run_folder_note_time(run);
    bool reported = report_write_files(run->summary, run->path, err);
    return run_folder_checkpoint(run, err) && reported;
}
