#include "scenario/encoding.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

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

char *encoding_to_utf8(const char *bytes, size_t size, size_t *length)
{
    const char *encoding = wide_encoding(bytes, size);
    size_t room = size * 2;
    char *text = xcalloc(room + 1, 1), *end = text;
    if (encoding) {
        iconv_t converter = iconv_open("UTF-8", encoding);
        bool opened = (intptr_t)converter != -1;
        char *from = (char *)bytes;
        bool converted = opened && iconv(converter, &from, &size, &end, &room) != (size_t)-1;
        if (opened)
            iconv_close(converter);
        if (!converted) {
            free(text);
            return NULL;
        }
    } else {
        end = mempcpy(text, bytes, size);
    }
    const char *start = text;
    while (g_str_has_prefix(start, "\xef\xbb\xbf"))
        start += 3;
    *length = (size_t)(end - start);
    return memmove(text, start, *length + 1);
}

bool encoding_is_utf8(const char *text)
{
    char *valid = text_valid_utf8(text, strlen(text));
    bool same = strcmp(valid, text) == 0;
    free(valid);
    return same;
}

char *encoding_to_base64(const char *text)
{
    size_t length = strlen(text);
    char *encoded = xcalloc(length / 3 + 2, 4), *end = encoded;
    for (size_t at = 0; at < length; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < length ? (unsigned char)text[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = (char)(at + i <= length ? base64_digits[bits >> (18 - 6 * i) & 63] : '=');
    }
    return encoded;
}

char *encoding_from_base64(const char *text)
{
    char *decoded = xcalloc(strlen(text) + 1, 1), *end = decoded;
    uint32_t bits = 0;
    for (int held = 0; *text; text++) {
        if (strchr("= \r\n", *text))
            continue;
        const char *digit = strchr(base64_digits, *text);
        if (!digit)
            break;
        bits = bits << 6 | (uint32_t)(digit - base64_digits);
        held += 6;
        if (held < 8)
            continue;
        held -= 8;
        *end = (char)(bits >> held);
        if (!*end++)
            break;
    }
    if (!*text)
        return decoded;
    free(decoded);
    return NULL;
}
