#include "report/report.h"

#include <stdlib.h>
#include <string.h>

#include "report/printer.h"
#include "util/files.h"

static const struct {
    const char *file;
    void (*print)(FILE *out, const json_t *summary, const char *folder);
} formats[] = {
    {"junit.xml", junit_print},
    {"report.html", html_print},
};

bool report_is_file(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].file, name) == 0)
            return true;
    return false;
}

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
