#include "report/markup.h"

#include "report/printer.h"

static void print_escaped(GString *out, const char *text, bool in_attribute)
{
    static const char *const entities[128] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    g_autofree char *shown = text_printable(text, true);
    for (const unsigned char *at = (unsigned char *)shown; *at; at++) {
        if (*at < COUNT_OF(entities) && entities[*at])
            g_string_append(out, entities[*at]);
        else if (in_attribute && *at < ' ')
            g_string_append_printf(out, "&#%d;", *at);
        else
            g_string_append_c(out, (char)*at);
    }
}

void markup_text(GString *out, const char *text)
{
    print_escaped(out, text, false);
}

void markup_attribute(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, " %s=\"", name);
    print_escaped(out, value, true);
    g_string_append_c(out, '"');
}

void markup_json(GString *out, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    g_auto(GStrv) pieces = g_strsplit(text ? text : "", "<", 0);
    g_autofree char *safe = g_strjoinv("\\u003c", pieces);
    g_string_append(out, safe);
}

void markup_markdown(GString *out, const char *text)
{
    g_autofree char *shown = text_printable(text, false);
    for (const char *at = shown; *at; at++) {
        /* Inside a word an underscore means nothing, and names are full of them. */
        bool in_word = at > shown && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|&~#$", *at) || (*at == '_' && !in_word))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

void markup_paragraph(GString *out, const char *start, const char *text)
{
    g_string_append(out, start);
    markup_markdown(out, text);
    g_string_append(out, "\n\n");
}

void markup_table_row(GString *out, const char *const *cells)
{
    for (; *cells; cells++) {
        g_string_append(out, "| ");
        markup_markdown(out, *cells);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, "|\n");
}

void markup_code_block(GString *out, const char *language, const char *text)
{
    g_autofree char *shown = text_printable(text, true);
    size_t length = 3;
    for (const char *at = shown; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    g_autofree char *fence = g_strnfill(length, '`');
    if (shown[0])
        g_string_append_printf(out, "%s%s\n%s%s%s\n\n", fence, language, shown,
                               g_str_has_suffix(shown, "\n") ? "" : "\n", fence);
}
