#include "util/decode.h"

#include "util/text.h"

/* As the YAML specification has it: by the mark, or else by the NULs of a first ASCII character. */
static const char *wide_encoding(const char *bytes, size_t size)
{
    if (size < 4)
        return NULL;
    if (!bytes[0] && !bytes[1])
        return "UTF-32BE";
    if (!bytes[2] && !bytes[3])
        return "UTF-32LE";
    if (!bytes[0] || g_str_has_prefix(bytes, "\xfe\xff"))
        return "UTF-16BE";
    return !bytes[1] || g_str_has_prefix(bytes, "\xff\xfe") ? "UTF-16LE" : NULL;
}

char *text_decode(const char *bytes, size_t size, size_t *length)
{
    const char *encoding = wide_encoding(bytes, size);
    char *text = encoding ? g_convert(bytes, (gssize)size, "UTF-8", encoding, NULL, &size, NULL)
                          : memcpy(g_malloc0(size + 1), bytes, size);
    if (!text)
        return NULL;
    size_t marks = 0;
    while (g_str_has_prefix(text + marks, "\ufeff"))
        marks += strlen("\ufeff");
    *length = size - marks;
    return memmove(text, text + marks, *length + 1);
}
