#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("gilroy: out of memory\n", stderr);
        exit(125);
    }
    return block;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *string)
{
    return string ? checked(strdup(string)) : NULL;
}

char *text_vformat(const char *format, va_list args)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    return text;
}

bool text_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

/* The length of the character at `at`, or 0 where there is no valid one. */
static size_t character_length(const unsigned char *at, size_t left)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80)
        return *at != 0;
    size_t length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    if (!length || length > left)
        return 0;
    uint32_t code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

char *text_valid_utf8(const char *bytes, size_t length)
{
    char *text = xcalloc(length + 1, 4), *end = text;
    for (size_t at = 0; at < length;) {
        size_t taken = character_length((const unsigned char *)bytes + at, length - at);
        if (taken)
            end = mempcpy(end, bytes + at, taken);
        else
            end += snprintf(end, 5, "\\x%02x", (unsigned char)bytes[at]);
        at += taken ? taken : 1;
    }
    return text;
}

char *text_shell_quote(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && !word[strspn(word, plain)])
        return xstrdup(word);
    char *quoted = xcalloc(strlen(word) + 1, 4), *end = quoted;
    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    *end = '\'';
    return quoted;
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

void strings_take(struct strings *list, char *string)
{
    list->items = xrealloc(list->items, list->count + 2, sizeof *list->items);
    list->items[list->count++] = string;
    list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *string)
{
    strings_take(list, xstrdup(string));
}

bool strings_contain(const struct strings *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0)
            return true;
    return false;
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}
