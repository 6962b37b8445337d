#include "util/text.h"

#include <math.h>
char *text_valid_utf8(const char *bytes, size_t length)
{
    GString *text = g_string_sized_new(length);
    const char *end = bytes + length, *bad;
    for (; !g_utf8_validate(bytes, end - bytes, &bad); bytes = bad + 1)
        g_string_append_printf(g_string_append_len(text, bytes, bad - bytes), "\\x%02x", (unsigned char)*bad);
    return g_string_free(g_string_append_len(text, bytes, end - bytes), false);
}

char *text_shell_quote(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

char *text_last_line(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    return g_strdup(strrchr(trimmed, '\n') ? strrchr(trimmed, '\n') + 1 : trimmed);
}

char *text_one_line(char *text)
{
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return text;
}

bool text_equals(const char *left, const char *right)
{
    return g_strcmp0(left, right) == 0;
}

bool text_has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

bool text_starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

struct short_text text_hex(uint64_t number)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%016" PRIx64, number);
    return result;
}

struct short_text text_bytes(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct short_text result;
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    int decimals = (long)(amount * 10 + 0.5) % 10 != 0;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, amount, bytes == 1 ? "byte" : units[unit]);
    return result;
}

struct short_text text_near_one(double number)
{
    struct short_text result;
    double digits = number < 1 ? 2 - floor(log10(1 - number)) : 3;
    snprintf(result.text, sizeof result.text, "%.*g", (int)CLAMP(digits, 3, 16), number);
    return result;
}

struct short_text text_seconds(double seconds)
{
    struct short_text result;
    if (seconds < 0.9995)
        snprintf(result.text, sizeof result.text, "%.0f ms", seconds * 1000);
    else if (seconds < 600)
        snprintf(result.text, sizeof result.text, "%.*f s", seconds < 10 ? 1 : 0, seconds);
    else
        snprintf(result.text, sizeof result.text, "%.0f min", seconds / 60);
    return result;
}

void strings_add(struct strings *list, const char *string)
{
    list_add(list, g_strdup(string));
}

void strings_add_all(struct strings *list, const char *const *strings)
{
    for (; strings && *strings; strings++)
        strings_add(list, *strings);
}

void strings_add_once(struct strings *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *string = g_strdup_vprintf(format, args);
    va_end(args);
    if (!strings_contain(list, string))
        strings_add(list, string);
}

bool strings_contain(const struct strings *list, const char *string)
{
    return list->items && g_strv_contains(WORDS_OF(*list), string);
}

void strings_free(struct strings *list)
{
    g_strfreev(list->items);
    *list = (struct strings){0};
}
