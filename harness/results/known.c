#include "results/known.h"

#include "finding/likeness.h"
#include "protocol/limits.h"
#include "util/decode.h"
#include "util/files.h"

enum { KNOWN_FORMAT = 1, ID_LENGTH = 8 };

static const struct member known_entry_members[] = {
    MEMBER(known_entry, id, ALWAYS), MEMBER(known_entry, reason, ALWAYS), MEMBER(known_entry, line, ALWAYS)};
static DEFINE_SHAPE(known_entry);

static const struct member known_members[] = {MEMBER(known, path, ALWAYS),
                                              OBJECTS(known, entries, known_entry, ALWAYS)};
static DEFINE_SHAPE(known);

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
    line = g_strchomp(line + strspn(line, " \t"));
    if (!line[0] || line[0] == '#')
        return true;
    size_t length = strcspn(line, " \t:#");
    const char *rest = line + length + strspn(line + length, " \t:#");
    if (length == strlen("format") && g_str_has_prefix(line, "format"))
        return check_format(known, rest, number, err);
    if (length != ID_LENGTH || strspn(line, "0123456789abcdefABCDEF") != ID_LENGTH)
        return error_set(err,
                         "%s:%d: \"%.*s\" is not a finding's id; write its eight hex digits, then the reason",
                         known->path, number, (int)MIN(length, 40), line);
    g_autofree char *id = g_ascii_strdown(line, ID_LENGTH);
    list_add(&known->entries, NEW(known_entry, id, rest[0] ? rest : "no reason given", number));
    return true;
}

struct known *known_parse(const char *path, const char *text, size_t size, struct error *err)
{
    size_t length = 0;
    g_autofree char *decoded = text_decode(text, size, &length);
    if (!decoded || memchr(decoded, '\0', length)) {
        error_set(err, "%s:1: not a text file", path);
        return NULL;
    }
    AUTO_OBJECT struct known *known = NEW(known, .path = path);
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", decoded, G_REGEX_RAW, 0);
    for (int i = 0; lines[i]; i++)
        if (!parse_line(known, lines[i], i + 1, err))
            return NULL;
    return g_steal_pointer(&known);
}

struct known *known_load(const char *path, struct error *err)
{
    size_t size = 0;
    g_autofree char *text = file_read(path, MAX_KNOWN_BYTES, &size, err);
    return text ? known_parse(path, text, size, err) : NULL;
}

const char *known_reason(const struct known *known, const struct finding *finding)
{
    list_foreach (entry, known->entries)
        if (finding_has_id(finding, entry->id))
            return entry->reason;
    return NULL;
}
