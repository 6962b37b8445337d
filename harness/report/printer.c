#include "report/printer.h"

#include <stdlib.h>
#include <string.h>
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
    struct printer printer = {.out = out,
                              .live = isatty(fileno(out)) && !(term && strcmp(term, "dumb") == 0)};
    printer.colour = printer.live && !(no_colour && no_colour[0]);
    struct winsize size = {0};
    if (printer.live)
        printer.columns = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    return printer;
}

void printer_to_memory(struct printer *printer)
{
    *printer = (struct printer){0};
    printer->out = open_memstream(&printer->text, &printer->size);
    if (!printer->out) {
        fputs("gilroy: out of memory\n", stderr);
        exit(125);
    }
}

char *printer_take(struct printer *printer)
{
    fclose(printer->out);
    return printer->text ? printer->text : g_strdup("");
}

/* The code point that starts at `at`, if it is a non-ASCII one that must not be shown raw; else 0. */
static unsigned unsafe_character(const unsigned char *at)
{
    if (at[0] == 0xc2 && at[1] < 0xa0)
        return at[1];
    if ((at[0] & 0xf0) != 0xe0)
        return 0;
    unsigned code = (at[0] & 0xfU) << 12 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code >= 0xfffe ? code
                                                                                                      : 0;
}

char *text_printable(const char *text, bool keep_lines)
{
    char *valid = text_valid_utf8(text, strlen(text)), *shown = xcalloc(strlen(valid) + 1, 4), *end = shown;
    for (const unsigned char *at = (unsigned char *)valid; *at; at++) {
        unsigned code = unsafe_character(at);
        if (code) {
            end += snprintf(end, 7, "\\u%04x", code & 0xffff);
            at += code < 0x800 ? 1 : 2;
        } else if (*at == '\t' && !keep_lines) {
            end = stpcpy(end, "    ");
        } else if ((*at >= 0x20 && *at != 0x7f) || (keep_lines && (*at == '\n' || *at == '\t'))) {
            *end++ = (char)*at;
        } else if (*at != '\r' || at[1] != '\n') {
            end += snprintf(end, 5, "\\x%02x", *at);
        }
    }
    free(valid);
    return shown;
}

struct strings text_lines(const char *text)
{
    struct strings lines = {0};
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

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

static int bytes_of(const char *text, int characters)
{
    int at = 0;
    while (text[at] && (!starts_character(text[at]) || characters-- > 0))
        at++;
    return at;
}

char *text_clip(const char *text, int width)
{
    return text[bytes_of(text, width)] ? g_strdup_printf("%.*s...", bytes_of(text, width - 3), text)
                                       : g_strdup(text);
}

int print_text(const struct printer *printer, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *raw = g_strdup_vprintf(format, args), *shown = text_printable(raw, false);
    va_end(args);
    if (printer->colour && style != STYLE_PLAIN && shown[0])
        fprintf(printer->out, "\033[%sm%s\033[0m", style_codes[style], shown);
    else
        fputs(shown, printer->out);
    int width = text_width(shown);
    free(shown);
    free(raw);
    return width;
}

void print_column(const struct printer *printer, enum style style, int width, const char *text)
{
    for (int used = print_text(printer, style, "%s", text); used < width; used++)
        fputc(' ', printer->out);
}

void print_end(const struct printer *printer)
{
    fputc('\n', printer->out);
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
    struct strings lines = text_lines(text);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        do {
            int length = break_at(line, printer->columns - indent - 1);
            if (line != lines.items[0])
                fprintf(printer->out, "\n%*s", length ? indent : 0, "");
            print_text(printer, style, "%.*s", length, line);
            line += length + strspn(line + length, " ");
        } while (*line);
    }
    print_end(printer);
    strings_free(&lines);
}
