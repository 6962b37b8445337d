#include "report/markup.h"

#include "report/printer.h"

static void print_escaped(FILE *out, const char *text, bool in_attribute)
{
    static const char *const entities[128] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    g_autofree char *shown = text_printable(text, true);
    for (const unsigned char *at = (unsigned char *)shown; *at; at++) {
        if (*at < COUNT_OF(entities) && entities[*at])
            fputs(entities[*at], out);
        else if (in_attribute && *at < ' ')
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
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

void markup_json(FILE *out, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    for (const char *at = text; at && *at; at++) {
        if (*at == '<')
            fputs("\\u003c", out);
        else
            fputc(*at, out);
    }
}

void markup_markdown(FILE *out, const char *text)
{
    g_autofree char *shown = text_printable(text, false);
    for (const char *at = shown; *at; at++) {
        /* Inside a word an underscore means nothing, and names are full of them. */
        bool in_word = at > shown && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|&~#$", *at) || (*at == '_' && !in_word))
            fputc('\\', out);
        fputc(*at, out);
    }
}

void markup_paragraph(FILE *out, const char *start, const char *text)
{
    fputs(start, out);
    markup_markdown(out, text);
    fputs("\n\n", out);
}

void markup_table_row(FILE *out, const char *const *cells)
{
    for (; *cells; cells++) {
        fputs("| ", out);
        markup_markdown(out, *cells);
        fputc(' ', out);
    }
    fputs("|\n", out);
}

void markup_code_block(FILE *out, const char *language, const char *text)
{
    g_autofree char *shown = text_printable(text, true);
    size_t length = 3;
    for (const char *at = shown; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    g_autofree char *fence = g_strnfill(length, '`');
    if (shown[0])
        fprintf(out, "%s%s\n%s%s%s\n\n", fence, language, shown, g_str_has_suffix(shown, "\n") ? "" : "\n",
                fence);
}
