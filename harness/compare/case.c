#include "compare/case.h"

#include "protocol/limits.h"
#include "util/json.h"
#include "util/seeds.h"

#define WORD G_CSET_a_2_z G_CSET_DIGITS "_"

char *case_normalise(const char *json, size_t number)
{
    json_auto_t *params = json_loads(json, JSON_DECODE_ANY, NULL);
    /* A case that is no mapping, or that JSON can't hold, still needs a name. */
    if (!json_is_object(params))
        params = json_pack("{so}", "case", params ? params : json_integer((json_int_t)number));
    return json_dumps(params, JSON_REAL_PRECISION(17));
}

bool case_is_empty(const char *params)
{
    json_auto_t *values = json_loads(params, 0, NULL);
    return !json_object_size(values);
}

static bool made_of(const char *text, const char *characters)
{
    return text[0] && !text[strspn(text, characters)];
}

/* A readable trace of `text`, and a hash of `identity`. No plain name holds the "+" between them. */
static char *name_with_hash(const char *text, const char *identity)
{
    char trace[MAX_FILE_NAME + 1] = {0};
    for (size_t used = 0; *text && used < MAX_FILE_NAME; text++) {
        if (strchr(used ? WORD G_CSET_A_2_Z "-.,=" : WORD G_CSET_A_2_Z, *text))
            trace[used++] = *text;
        else if (used && !strchr("_=,", trace[used - 1]) && text[1] && text[1] != ',')
            trace[used++] = '_';
    }
    return g_strdup_printf("%s+%08x", trace[0] ? trace : "_", (unsigned)(hash_text(0, identity) >> 32));
}

char *case_file_name(const char *text)
{
    bool plain = made_of(text, WORD "-.") && strchr(WORD, text[0]) && !g_str_has_suffix(text, ".") &&
                 strlen(text) <= MAX_FILE_NAME;
    return plain ? g_strdup(text) : name_with_hash(text, text);
}

/* A string as it is, and anything else as JSON. */
static char *show_value(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    return json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
}

/* Whether `shown` stands for this value alone: not for "2" as well as 2, nor for two floats. */
static bool shows_plainly(const json_t *value, const char *shown)
{
    json_auto_t *read = json_loads(shown, JSON_DECODE_ANY, NULL);
    return made_of(shown, WORD "-.") && !g_str_has_suffix(shown, ".") &&
           (json_is_string(value) ? !read : json_equal(read, value));
}

char *case_folder_name(const char *params)
{
    json_auto_t *given = json_loads(params, 0, NULL);
    if (!json_object_size(given))
        return g_strdup("no-params");
    g_autofree char *identity = json_dumps(given, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(17));
    json_auto_t *sorted = json_loads(identity, 0, NULL);
    g_autoptr(GString) text = g_string_new("");
    bool plain = true;
    const char *key;
    json_t *value;
    json_object_foreach (sorted, key, value) {
        g_autofree char *shown = show_value(value);
        plain = plain && made_of(key, WORD) && shows_plainly(value, shown);
        g_string_append_printf(text, "%s%s=%s", text->len ? "," : "", key, shown);
        if (text->len > MAX_FILE_NAME)
            return name_with_hash(text->str, identity);
    }
    return plain ? g_strdup(text->str) : name_with_hash(text->str, identity);
}

char *case_label(const char *params)
{
    json_auto_t *values = json_loads(params, 0, NULL);
    GString *label = g_string_new(json_object_size(values) ? "" : "no params");
    if (json_is_integer(json_object_get(values, "height")) &&
        json_is_integer(json_object_get(values, "width"))) {
        g_string_printf(label, "%" PRId64 "×%" PRId64, json_get_integer(values, "height"),
                        json_get_integer(values, "width"));
        json_object_del(values, "height");
        json_object_del(values, "width");
    }
    const char *key;
    json_t *value;
    json_object_foreach (values, key, value) {
        g_autofree char *shown = show_value(value);
        g_string_append_printf(label, "%s%s=%s", label->len ? ", " : "", key, shown);
    }
    const char *cut =
        label->len > MAX_CASE_LABEL ? g_utf8_find_next_char(label->str + MAX_CASE_LABEL - 1, NULL) : "";
    if (*cut)
        g_string_append(g_string_truncate(label, (size_t)(cut - label->str)), "…");
    return text_one_line(g_string_free(label, false));
}
