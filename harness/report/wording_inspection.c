#include "report/wording_inspection.h"

#include "protocol/limits.h"
#include "report/printer.h"

struct rows wording_inspection_facts(const struct result *result)
{
    const struct inspection *inspection = result->inspection;
    struct rows rows = {0};
    g_autofree char *command = text_printable(inspection->command, false);
    rows_take(&rows, "command", text_clip(command, MAX_OUTPUT_WIDTH));
    if (inspection->core)
        rows_take(&rows, "core",
                  g_strdup_printf("%s, of process %" PRId64, inspection->core, inspection->pid));
    rows_add(&rows, "Python", result->environment ? result->environment->version : NULL);
    rows_add(&rows, "GIL", inspection->gil);
    return rows;
}

void titled_stacks_free(struct titled_stacks *stacks)
{
    objects_free(stacks);
}

static char *title_of(const struct inspection *inspection, const struct inspected_thread *thread,
                      size_t others)
{
    bool is_main = thread->tid == inspection->pid;
    const struct inspected_thread *first = inspection->threads.items[0];
    GString *title = g_string_new("");
    g_string_printf(title, is_main ? "the main thread" : "thread %" PRId64, thread->tid);
    /* A thread that never named itself has the process's name. */
    if (thread->name && !text_equals(thread->name, first->name))
        g_string_append_printf(title, " \"%s\"", thread->name);
    g_string_append_printf(title, " %s%s", thread->holds_gil ? "holds the GIL and " : "", thread->doing);
    if (others)
        g_string_append_printf(title, ", with %zu more at the same place", others);
    return g_string_free(title, false);
}

struct titled_stacks wording_inspection_threads(const struct inspection *inspection)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    AUTO(strings) places = {0};
    list_foreach (thread, inspection->threads) {
        g_autofree char *stacks = wording_stacks(&thread->stack, &thread->python_stack);
        char *place =
            list_add(&places, g_strdup_printf("%d%s\n%s", thread->holds_gil, thread->doing, stacks));
        g_hash_table_insert(counts, place,
                            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, place)) + 1));
    }
    struct titled_stacks folded = {0};
    list_foreach (thread, inspection->threads) {
        size_t alike = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, places.items[thread_at]));
        if (!g_hash_table_remove(counts, places.items[thread_at]))
            continue;
        g_autofree char *title = title_of(inspection, thread, alike - 1);
        list_add(&folded, NEW(titled_stack, title, thread->stack, thread->python_stack));
    }
    return folded;
}

static bool is_in_interpreter(const struct frames *frames, size_t at)
{
    return at < frames->count &&
           text_starts_with_any(frames->items[at]->module, WORDS("python", "libpython"));
}

char *wording_inspection_glimpse(const struct titled_stack *thread)
{
    g_autofree char *whole = wording_stacks(&thread->stack, &thread->python_stack);
    AUTO(strings) lines = text_lines(whole);
    GString *text = g_string_new("");
    size_t native = 0, python = 0;
    bool is_beneath_python = false;
    list_foreach (line, lines) {
        bool is_native = line_at < thread->stack.count;
        is_beneath_python |= is_native && strstr(line, "_PyEval_EvalFrame");
        if (is_native && is_beneath_python &&
            (is_in_interpreter(&thread->stack, line_at) ||
             text_starts_with_any(thread->stack.items[line_at]->module,
                                  WORDS("libc.so", "libc-2.", "libpthread"))))
            continue;
        if ((is_native ? native++ : python++) < MAX_TERMINAL_FRAMES)
            g_string_append_printf(text, "%s\n", line);
    }
    if (MAX(native, python) > MAX_TERMINAL_FRAMES)
        g_string_append(text, "... and more in the report\n");
    return g_string_free(text, false);
}
