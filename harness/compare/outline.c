#include "compare/outline.h"

#include "protocol/state.h"
#include "util/text.h"

bool outline_is(const struct tensor *tensor)
{
    return text_equals(tensor->format, OUTLINE_FORMAT);
}

static char **lines_of(const struct tensor *outline)
{
    g_autofree char *text = g_strndup(outline->size ? outline->data : "", outline->size);
    return g_strsplit(text, "\n", -1);
}

static void list_lines_only_in(GString *words, const char *verb, char **ours, char **theirs)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *theirs; theirs++)
        g_hash_table_add(known, *theirs);
    size_t count = 0;
    for (; *ours; ours++)
        if (**ours && !g_hash_table_contains(known, *ours) && !count++)
            g_string_append_printf(words, "%s %s %s", words->len ? ", and" : "it", verb, *ours);
    if (count > 1)
        g_string_append_printf(words, " and %zu more", count - 1);
}

char *outline_difference(const struct tensor *expected, const struct tensor *actual)
{
    if (!outline_is(expected) || !outline_is(actual)) {
        g_autofree char *plain = tensor_describe(outline_is(actual) ? expected : actual);
        return g_strdup_printf(outline_is(actual) ? "it is nested, where %s was expected"
                                                  : "it is %s, where a nested result was expected",
                               plain);
    }
    g_auto(GStrv) wanted = lines_of(expected), given = lines_of(actual);
    GString *words = g_string_new("");
    list_lines_only_in(words, "lacks", wanted, given);
    list_lines_only_in(words, "has gained", given, wanted);
    return g_string_free(words, !words->len);
}
