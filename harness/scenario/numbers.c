/* numbers.c: the keys that hold a number, a flag or a choice. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scenario/keys.h"
#include "scenario/value.h"

static bool read_flag(const struct field *field, const struct node *node)
{
    struct error cause;
    return value_parse_flag(node->text, field->member, &cause) || field_fail(field, node, &cause);
}

static json_t *write_flag(const struct field *field)
{
    return json_boolean(*(bool *)field->member);
}

static bool read_flag32(const struct field *field, const struct node *node)
{
    struct error cause;
    bool flag = false;
    bool ok = value_parse_flag(node->text, &flag, &cause);
    *(uint32_t *)field->member = flag;
    return ok || field_fail(field, node, &cause);
}

static json_t *write_flag32(const struct field *field)
{
    return json_boolean(*(uint32_t *)field->member);
}

static bool read_count(const struct field *field, const struct node *node, int64_t *count)
{
    struct error cause;
    if (!value_parse_count(node->text, count, &cause))
        return field_fail(field, node, &cause);
    if (*count > field->key->most)
        return document_fail(field->document, node, "%s is %" PRId64 "; the limit is %" PRId64, field->name,
                             *count, field->key->most);
    if (*count < field->key->least)
        return document_fail(field->document, node, "%s is %" PRId64 "; it must be at least %" PRId64,
                             field->name, *count, field->key->least);
    return true;
}

static bool read_int(const struct field *field, const struct node *node)
{
    int64_t count = 0;
    if (!read_count(field, node, &count))
        return false;
    *(int *)field->member = (int)count;
    return true;
}

static json_t *write_int(const struct field *field)
{
    return json_integer(*(int *)field->member);
}

static bool read_int64(const struct field *field, const struct node *node)
{
    return read_count(field, node, field->member);
}

static json_t *write_int64(const struct field *field)
{
    return json_integer(*(int64_t *)field->member);
}

_Static_assert(sizeof(enum host) == sizeof(unsigned), "a choice is stored as an unsigned");

static bool read_choice(const struct field *field, const struct node *node)
{
    size_t choice = 0;
    if (!document_choose(field->document, node, "value", field->name, field->key->words,
                         (size_t)field->key->most, &choice))
        return false;
    *(unsigned *)field->member = (unsigned)choice;
    return true;
}

static json_t *write_choice(const struct field *field)
{
    return json_string(field->key->words[*(unsigned *)field->member]);
}

enum { CHURN_PYTHON, CHURN_MALLOC, CHURN_BOTH };
static const char *const churn_names[] = {"python", "malloc", "both"};

static bool read_churn(const struct field *field, const struct node *node)
{
    size_t choice = 0;
    if (node->text[0] >= '0' && node->text[0] <= '9')
        return document_fail(field->document, node,
                             "churn names an allocator (python, malloc or both); the number of churn threads "
                             "goes under \"threads\"");
    if (!document_choose(field->document, node, "value", "churn", churn_names, COUNT_OF(churn_names),
                         &choice))
        return false;
    field->scenario->churn_python = choice != CHURN_MALLOC;
    field->scenario->churn_malloc = choice != CHURN_PYTHON;
    return true;
}

static json_t *write_churn(const struct field *field)
{
    const struct scenario *scenario = field->scenario;
    if (scenario->churn_python == scenario->churn_malloc)
        return json_string(churn_names[CHURN_BOTH]);
    return json_string(churn_names[scenario->churn_python ? CHURN_PYTHON : CHURN_MALLOC]);
}

static bool read_duration(const struct field *field, const struct node *node)
{
    struct error cause;
    if (!value_parse_duration(node->text, field->member, &cause))
        return field_fail(field, node, &cause);
    return *(double *)field->member > 0 ||
           document_fail(field->document, node, "%s is zero; leave it out to let gilroy choose", field->name);
}

static json_t *write_duration(const struct field *field)
{
    return json_textf("%ss", value_format_number(*(double *)field->member).text);
}

static bool read_size(const struct field *field, const struct node *node)
{
    struct error cause;
    uint64_t *bytes = field->member, least = (uint64_t)field->key->least;
    if (!value_parse_size(node->text, bytes, &cause))
        return field_fail(field, node, &cause);
    return *bytes >= least || document_fail(field->document, node, "%s is %s; it must be at least %s",
                                            field->name, text_bytes(*bytes).text, text_bytes(least).text);
}

static json_t *write_size(const struct field *field)
{
    return json_string(value_format_size(*(uint64_t *)field->member).text);
}

static bool read_min_size(const struct field *field, const struct node *node)
{
    field->scenario->oom.has_min_size = true;
    return read_size(field, node);
}

static json_t *write_min_size(const struct field *field)
{
    return field->scenario->oom.has_min_size ? write_size(field) : NULL;
}

static bool read_share(const struct field *field, const struct node *node)
{
    struct error cause;
    return value_parse_share(node->text, field->member, &cause) || field_fail(field, node, &cause);
}

static json_t *write_share(const struct field *field)
{
    return json_real(*(double *)field->member);
}

static bool read_burst(const struct field *field, const struct node *node)
{
    int64_t count = BURST_FOREVER;
    if (strcasecmp(node->text, "forever") != 0) {
        if (!strpbrk(node->text, "0123456789"))
            return document_fail(field->document, node, "%s must be a number or \"forever\", not \"%.60s\"",
                                 field->name, node->text);
        if (!read_count(field, node, &count))
            return false;
    }
    *(uint32_t *)field->member = (uint32_t)count;
    return true;
}

static json_t *write_burst(const struct field *field)
{
    uint32_t burst = *(uint32_t *)field->member;
    return burst == BURST_FOREVER ? json_string("forever") : json_integer(burst);
}

static bool read_site(const struct field *field, const struct node *node)
{
    const char *digits = node->text + (g_str_has_prefix(node->text, "0x") ? 2 : 0);
    if (strlen(digits) != 16 || strspn(digits, "0123456789abcdefABCDEF") != 16)
        return document_fail(field->document, node,
                             "%s must be the 16 hex digits that a sweep reported, not \"%.60s\"", field->name,
                             node->text);
    *(uint64_t *)field->member = strtoull(digits, NULL, 16);
    return true;
}

static json_t *write_site(const struct field *field)
{
    return json_textf("%016" PRIx64, *(uint64_t *)field->member);
}

const struct key_type flag_type = {read_flag, write_flag, .scalar = true};
const struct key_type flag32_type = {read_flag32, write_flag32, .scalar = true};
const struct key_type int_type = {read_int, write_int, .scalar = true};
const struct key_type int64_type = {read_int64, write_int64, .scalar = true};
const struct key_type choice_type = {read_choice, write_choice, .scalar = true};
const struct key_type churn_type = {read_churn, write_churn, .scalar = true};
const struct key_type duration_type = {read_duration, write_duration, .scalar = true};
const struct key_type size_type = {read_size, write_size, .scalar = true};
const struct key_type min_size_type = {read_min_size, write_min_size, .scalar = true};
const struct key_type share_type = {read_share, write_share, .scalar = true};
const struct key_type burst_type = {read_burst, write_burst, .scalar = true};
const struct key_type site_type = {read_site, write_site, .scalar = true};
