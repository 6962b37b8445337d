#include "report/report.h"

#include <stdlib.h>
#include <string.h>

#include "report/printer.h"
#include "util/files.h"
#include "util/object_json.h"

static const struct {
    const char *file;
    void (*print)(FILE *out, const json_t *summary, const char *folder);
} formats[] = {
    {JUNIT_FILE, junit_print},
    {HTML_FILE, html_print},
};

bool report_write_files(const json_t *summary, const char *folder, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(formats); i++) {
        struct printer memory;
        printer_to_memory(&memory);
        formats[i].print(memory.out, summary, folder);
        char *text = printer_take(&memory), *path = path_join(folder, formats[i].file);
        ok = file_write(path, text, memory.size, err);
        free(path);
        free(text);
    }
    return ok;
}

bool report_finish_run(struct run_folder *run, struct error *err)
{
    /* The summary goes last, so that a complete one has its reports, and it is tried even if they failed. */
    run_folder_note_time(run);
    json_auto_t *json = object_to_json(run->summary);
    bool reported = report_write_files(json, run->path, err);
    return run_folder_checkpoint(run, err) && reported;
}
