#include "compare/names.h"

#include <stdlib.h>
#include <string.h>

#include "compare/golden.h"
#include "util/append.h"
#include "util/seeds.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD LOWER "0123456789_"

enum { MAX_NAME_LENGTH = 80, MAX_LABEL_LENGTH = 120 };

static bool made_of(const char *text, const char *characters)
{
    return text[0] && !text[strspn(text, characters)];
}

/* A readable trace of `text`, and a hash of `identity`. No plain name holds the "+" between them. */
static char *name_with_hash(const char *text, const char *identity)
{
    char trace[MAX_NAME_LENGTH + 1] = {0};
    for (size_t used = 0; *text && used < MAX_NAME_LENGTH; text++) {
        if (strchr(used ? WORD UPPER "-.,=" : WORD UPPER, *text))
            trace[used++] = *text;
        else if (used && !strchr("_=,", trace[used - 1]) && text[1] && text[1] != ',')
            trace[used++] = '_';
    }
    return g_strdup_printf("%s+%08x", trace[0] ? trace : "_", (unsigned)(hash_text(0, identity) >> 32));
}

char *name_for_text(const char *text)
{
    bool plain = made_of(text, WORD "-.") && strchr(WORD, text[0]) && !g_str_has_suffix(text, ".") &&
                 strlen(text) <= MAX_NAME_LENGTH;
    return plain ? g_strdup(text) : name_with_hash(text, text);
}

/* A string as it is, and anything else as JSON. */
static char *show_value(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    return text ? text : g_strdup("");
}

/* Whether `shown` stands for this value alone: not for "2" as well as 2, nor for two floats. */
static bool shows_plainly(const json_t *value, const char *shown)
{
    json_t *read = json_loads(shown, JSON_DECODE_ANY, NULL);
    bool plain = made_of(shown, WORD "-.") && !g_str_has_suffix(shown, ".") &&
                 (json_is_string(value) ? !read : json_equal(read, value));
    json_decref(read);
    return plain;
}

static int order_keys(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *name_for_case(const json_t *params)
{
    struct strings keys = {0};
    for (void *at = json_object_iter((json_t *)params); at; at = json_object_iter_next((json_t *)params, at))
        strings_add(&keys, json_object_iter_key(at));
    if (!keys.count)
        return g_strdup("no-params");
    qsort(keys.items, keys.count, sizeof *keys.items, order_keys);
    char *text = g_strdup("");
    bool plain = true;
    for (size_t i = 0; i < keys.count && strlen(text) <= MAX_NAME_LENGTH; i++) {
        const json_t *value = json_object_get(params, keys.items[i]);
        char *shown = show_value(value);
        plain = plain && made_of(keys.items[i], WORD) && shows_plainly(value, shown);
        text_extend(&text, "%s%s=%s", i ? "," : "", keys.items[i], shown);
        free(shown);
    }
    strings_free(&keys);
    if (plain && strlen(text) <= MAX_NAME_LENGTH)
        return text;
    char *identity = json_dumps(params, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(17));
    char *name = name_with_hash(text, identity ? identity : text);
    free(identity);
    free(text);
    return name;
}

char *case_label(const json_t *params)
{
    bool sized = json_is_integer(json_object_get(params, "height")) &&
                 json_is_integer(json_object_get(params, "width"));
    char *label = sized ? g_strdup_printf("%lld×%lld", (long long)json_get_integer(params, "height"),
                                          (long long)json_get_integer(params, "width"))
                        : NULL;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)params, key, value) {
        if (sized && (strcmp(key, "height") == 0 || strcmp(key, "width") == 0))
            continue;
        char *shown = show_value(value);
        text_extend(&label, "%s%s=%s", label ? ", " : "", key, shown);
        free(shown);
    }
    if (!label)
        return g_strdup("no params");
    size_t length = 0;
    for (; label[length] && (length < MAX_LABEL_LENGTH || (label[length] & 0xc0) == 0x80); length++)
        if ((unsigned char)label[length] < ' ')
            label[length] = ' ';
    if (label[length]) {
        label[length] = '\0';
        text_extend(&label, "…");
    }
    return label;
}

const char *file_kind_hint(const void *bytes, size_t size)
{
    static const char pointer[] = "version https://git-lfs";
    bool is_pointer = size >= strlen(pointer) && memcmp(bytes, pointer, strlen(pointer)) == 0;
    return is_pointer ? "; it is a Git LFS pointer, so run `git lfs pull`" : "";
}
