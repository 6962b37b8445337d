#include "report/printer.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { MIN_PROSE_COLUMNS = 30 };

static const char *const style_codes[] = {
    [STYLE_BOLD] = "1",    [STYLE_DIM] = "2",     [STYLE_BAD] = "1;31",
    [STYLE_GOOD] = "1;32", [STYLE_WARN] = "1;33", [STYLE_COMMAND] = "36",
};

struct printer printer_for(FILE *out)
{
    const char *term = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    struct printer printer = {.out = out, .live = isatty(fileno(out)) && !text_equals(term, "dumb")};
    printer.colour = printer.live && !(no_colour && no_colour[0]);
    struct winsize size = {0};
    if (printer.live)
        printer.columns = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    return printer;
}

/* Beyond ASCII: controls, what breaks a line or turns its direction, and what XML forbids. */
static bool is_unsafe(gunichar code)
{
    return (code >= 0x80 && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

char *text_printable(const char *text, bool keep_lines)
{
    g_autofree char *valid = text_valid_utf8(text, strlen(text));
    GString *shown = g_string_new("");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar code = g_utf8_get_char(at);
        if (is_unsafe(code))
            g_string_append_printf(shown, "\\u%04x", code);
        else if (code == '\t' && !keep_lines)
            g_string_append(shown, "    ");
        else if ((code >= 0x20 && code != 0x7f) || (keep_lines && (code == '\n' || code == '\t')))
            g_string_append_unichar(shown, code);
        else if (code != '\r' || at[1] != '\n')
            g_string_append_printf(shown, "\\x%02x", code);
    }
    return g_string_free(shown, false);
}

struct strings text_lines(const char *text)
{
    struct strings lines = {0};
    if (!text)
        return lines;
    const char *end = text + strlen(text);
    while (end > text && strchr(" \t\r\n", end[-1]))
        end--;
    while (text < end) {
        const char *stop = memchr(text, '\n', (size_t)(end - text));
        int length = (int)((stop ? stop : end) - text);
        list_add(&lines, g_strdup_printf("%.*s", length - (length && text[length - 1] == '\r'), text));
        text = stop ? stop + 1 : end;
    }
    return lines;
}

/* Unlike most of GLib's calls for UTF-8, this one is safe on any bytes. */
static int bytes_of(const char *text, int characters)
{
    const char *at = text;
    while (*at && characters-- > 0)
        at = g_utf8_find_next_char(at, NULL);
    return (int)(at - text);
}

char *text_clip(const char *text, int width)
{
    return text[bytes_of(text, width)] ? g_strdup_printf("%.*s...", bytes_of(text, width - 3), text)
                                       : g_strdup(text);
}

static void put(const struct printer *printer, const char *bytes)
{
    if (printer->out)
        fputs(bytes, printer->out);
    else
        g_string_append(printer->text, bytes);
}

void print_end(const struct printer *printer)
{
    put(printer, "\n");
}

int print_text(const struct printer *printer, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *raw = g_strdup_vprintf(format, args);
    va_end(args);
    bool ends_line = g_str_has_suffix(format, "\n");
    raw[strlen(raw) - ends_line] = '\0';
    g_autofree char *shown = text_printable(raw, false), *styled = NULL;
    if (printer->colour && style != STYLE_PLAIN && shown[0])
        styled = g_strdup_printf("\033[%sm%s\033[0m", style_codes[style], shown);
    put(printer, styled ? styled : shown);
    if (ends_line)
        print_end(printer);
    return (int)g_utf8_strlen(shown, -1);
}

void print_column(const struct printer *printer, enum style style, int width, const char *text)
{
    for (int used = print_text(printer, style, "%s", text); used < width; used++)
        put(printer, " ");
}

/* Where to break `line`: at the last space that fits, or else the first one. A log is never wrapped. */
static int break_at(const char *line, int room)
{
    int fits = bytes_of(line, room), at = fits;
    if (room < MIN_PROSE_COLUMNS || !line[fits])
        return (int)strlen(line);
    while (at > 0 && line[at] != ' ')
        at--;
    return at ? at : fits + (int)strcspn(line + fits, " ");
}

void print_prose(const struct printer *printer, enum style style, int indent, const char *text)
{
    AUTO(strings) lines = text_lines(text);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        do {
            int length = break_at(line, printer->columns - indent - 1);
            if (line != lines.items[0]) {
                print_end(printer);
                print_column(printer, STYLE_PLAIN, length ? indent : 0, "");
            }
            print_text(printer, style, "%.*s", length, line);
            line += length + strspn(line + length, " ");
        } while (*line);
    }
    print_end(printer);
}

void print_indented(const struct printer *printer, enum style style, int indent, const char *text)
{
    print_column(printer, STYLE_PLAIN, indent, "");
    print_prose(printer, style, indent, text);
}
