/* fuzz_summary.c: a stored summary, through every report, the verdicts and a merge with a second shard. */
#include "report/html.h"
#include "report/junit.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "results/merge.h"
#include "tests/fuzz/fuzz.h"
#include "util/files.h"

static char *folder;

static void remove_folder(void)
{
    folder_remove(folder);
}

static struct summary *load(const uint8_t *data, size_t size)
{
    if (!folder) {
        folder = g_dir_make_tmp("gilroy-fuzz-XXXXXX", NULL);
        fuzz_require(folder && atexit(remove_folder) == 0, "no temporary folder");
    }
    g_autofree char *path = path_join(folder, SUMMARY_FILE);
    FILE *file = fopen(path, "w");
    fuzz_require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write the input");
    return summary_load(folder, &(struct error){0});
}

static void print_everything(const struct summary *summary)
{
    GString *screen = g_string_new("");
    terminal_run((struct printer){.text = screen}, summary, "/nonexistent");
    fuzz_require(strlen(screen->str) == screen->len, "a NUL reached a report");
    char *reports[] = {g_string_free(screen, false), junit_text(summary, "/nonexistent"),
                       html_text(summary, "/nonexistent"), markdown_run(summary, "/nonexistent")};
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        fuzz_require(!strpbrk(reports[i], "\033\r\a"), "a control character reached a report");
        fuzz_require(g_str_has_suffix(reports[i], "\n"), "a NUL cut a report short");
        g_free(reports[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_OBJECT struct summary *summary = load(data, size);
    if (!summary)
        return 0;
    print_everything(summary);
    AUTO_OBJECT struct summary *other = object_copy(summary);
    AUTO_OBJECT struct summary *merged = NEW(summary, .format = SUMMARY_FORMAT);
    if (other->shard)
        other->shard->index = 1;
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    merge_runs(merged, (struct stored_run[]){{"a", summary}, {"b", other}}, 2, NULL, origins);
    print_everything(merged);
    return 0;
}
