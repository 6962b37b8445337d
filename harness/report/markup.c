#include "report/markup.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "report/printer.h"

static void print_escaped(FILE *out, const char *text, bool in_attribute)
{
    static const char *const entities[128] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    char *shown = text_printable(text, true);
    for (const unsigned char *at = (unsigned char *)shown; *at; at++) {
        if (*at < COUNT_OF(entities) && entities[*at])
            fputs(entities[*at], out);
        else if (in_attribute && *at < ' ')
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    free(shown);
}

void markup_text(FILE *out, const char *text)
{
    print_escaped(out, text, false);
}

void markup_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    print_escaped(out, value, true);
    fputc('"', out);
}

static int print_json_piece(const char *piece, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (piece[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(piece[i], out);
    }
    return 0;
}

void markup_json(FILE *out, const json_t *value)
{
    json_dump_callback(value, print_json_piece, out,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

void markup_base64(FILE *out, const void *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *data = bytes;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            fputc(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

void markup_markdown(FILE *out, const char *text)
{
    char *shown = text_printable(text, false);
    for (const char *at = shown; *at; at++) {
        /* Inside a word an underscore means nothing, and names are full of them. */
        bool in_word = at > shown && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("\\`*[]<>|&~#$", *at) || (*at == '_' && !in_word))
            fputc('\\', out);
        fputc(*at, out);
    }
    free(shown);
}

void markup_code_block(FILE *out, const char *language, const char *text)
{
    char *shown = text_printable(text, true);
    size_t length = 3;
    for (const char *at = shown; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = strspn(at, "`") < length ? length : strspn(at, "`") + 1;
    char *fence = memset(xcalloc(length + 1, 1), '`', length);
    if (shown[0])
        fprintf(out, "%s%s\n%s%s%s\n\n", fence, language, shown, g_str_has_suffix(shown, "\n") ? "" : "\n",
                fence);
    free(fence);
    free(shown);
}
