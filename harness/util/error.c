#include "util/error.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* A long one loses its middle, since the place comes first and the cause last. */
static bool keep(struct error *err, const char *text)
{
    static const char gap[] = " [...] ";
    size_t length = strlen(text), head = (MAX_ERROR_MESSAGE - strlen(gap)) / 2;
    if (length <= MAX_ERROR_MESSAGE) {
        g_strlcpy(err->message, text, sizeof err->message);
        return false;
    }
    const char *tail = text + length - head;
    for (int i = 0; i < 3; i++) {
        head -= continues_character(text[head]);
        tail += continues_character(*tail);
    }
    g_snprintf(err->message, sizeof err->message, "%.*s%s%s", (int)head, text, gap, tail);
    return false;
}

bool error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return keep(err, text);
}

bool error_errno(struct error *err, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return error_set(err, "%s: %s", text, cause);
}
