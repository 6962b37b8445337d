#include "results/known.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "results/finding.h"
#include "scenario/encoding.h"
#include "util/files.h"

enum { KNOWN_FORMAT = 1, ID_LENGTH = 8, MAX_KNOWN_BYTES = 1 << 20 };

static bool check_format(const struct known *known, const char *value, int number, struct error *err)
{
    char *end = NULL;
    long format = strtol(value, &end, 10);
    if (format < 1 || (*end && !strchr(" \t#", *end)))
        return error_set(err, "%s:%d: \"format\" needs a whole number", known->path, number);
    return format <= KNOWN_FORMAT ||
           error_set(err, "%s:%d: format %ld is newer than this gilroy reads (%d); upgrade gilroy",
                     known->path, number, format, KNOWN_FORMAT);
}

static bool parse_line(struct known *known, char *line, int number, struct error *err)
{
    line += strspn(line, " \t");
    for (size_t length = strlen(line); length && isspace((unsigned char)line[length - 1]);)
        line[--length] = '\0';
    if (!line[0] || line[0] == '#')
        return true;
    size_t length = strcspn(line, " \t:#");
    const char *rest = line + length + strspn(line + length, " \t:#");
    if (length == strlen("format") && g_str_has_prefix(line, "format"))
        return check_format(known, rest, number, err);
    if (length != ID_LENGTH || strspn(line, "0123456789abcdefABCDEF") != ID_LENGTH)
        return error_set(err,
                         "%s:%d: \"%.*s\" is not a finding's id; write its eight hex digits, then the reason",
                         known->path, number, (int)(length < 40 ? length : 40), line);
    struct known_entry entry = {.line = number};
    for (size_t i = 0; i < ID_LENGTH; i++)
        entry.id[i] = (char)tolower((unsigned char)line[i]);
    entry.reason = g_strdup(rest[0] ? rest : "no reason given");
    known->entries = g_realloc_n(known->entries, known->count + 1, sizeof *known->entries);
    known->entries[known->count++] = entry;
    return true;
}

struct known *known_parse(const char *path, const char *text, size_t size, struct error *err)
{
    size_t length = 0;
    char *decoded = encoding_to_utf8(text, size, &length);
    if (!decoded || memchr(decoded, '\0', length)) {
        error_set(err, "%s:1: not a text file", path);
        free(decoded);
        return NULL;
    }
    struct known *known = xcalloc(1, sizeof *known);
    known->path = g_strdup(path);
    char *line = decoded;
    for (int number = 1; known && *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (g_str_has_prefix(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        if (!parse_line(known, line, number, err)) {
            known_free(known);
            known = NULL;
        }
        line = next;
    }
    free(decoded);
    return known;
}

struct known *known_load(const char *path, struct error *err)
{
    size_t size = 0;
    char *text = file_read(path, MAX_KNOWN_BYTES, &size, err);
    struct known *known = text ? known_parse(path, text, size, err) : NULL;
    free(text);
    return known;
}

void known_free(struct known *known)
{
    if (!known)
        return;
    for (size_t i = 0; i < known->count; i++)
        free(known->entries[i].reason);
    free(known->entries);
    free(known->path);
    free(known);
}

const struct known_entry *known_find(const struct known *known, const json_t *finding)
{
    for (size_t i = 0; i < known->count; i++)
        if (json_finding_has_id(finding, known->entries[i].id))
            return &known->entries[i];
    return NULL;
}
