/* attributes.c: compares attributes, whose values are text in which floats may differ in their last digits.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/compare.h"

#define FLOAT_TOLERANCE 1e-9

/* The length of a decimal number at `at`, or 0. Digits within a word, or a version such as 1.10.2, are text.
 */
static size_t number_length(const char *start, const char *at, bool *is_float)
{
    if (at > start && (isalnum((unsigned char)at[-1]) || at[-1] == '_' || at[-1] == '.'))
        return 0;
    const char *digits = at + (*at == '-');
    if (!isdigit((unsigned char)*digits) || tolower((unsigned char)digits[1]) == 'x')
        return 0;
    char *end = NULL;
    if (!isfinite(strtod(at, &end)) || *end == '.')
        return 0;
    *is_float |= digits + strspn(digits, "0123456789") != end;
    return (size_t)(end - at);
}

static bool texts_agree(const char *expected, const char *actual)
{
    const char *left = expected, *right = actual;
    for (char quote = 0; *left && *right;) {
        bool is_float = false;
        size_t left_length = quote ? 0 : number_length(expected, left, &is_float);
        size_t right_length = quote ? 0 : number_length(actual, right, &is_float);
        if (left_length && right_length && is_float) {
            double one = strtod(left, NULL), other = strtod(right, NULL);
            if (fabs(one - other) > FLOAT_TOLERANCE * fmax(fabs(one), fabs(other)))
                return false;
            left += left_length;
            right += right_length;
            continue;
        }
        if (*left != *right)
            return false;
        if (*left == quote)
            quote = 0;
        else if (!quote && (*left == '\'' || *left == '"'))
            quote = *left;
        left++;
        right++;
    }
    return !*left && !*right;
}

static bool attributes_agree(const json_t *expected, const json_t *actual)
{
    const char *type = json_get_text(expected, "type");
    const json_t *wanted = json_object_get(expected, "value"), *got = json_object_get(actual, "value");
    if (!expected || !actual || strcmp(type, json_get_text(actual, "type")) != 0)
        return false;
    if (wanted == got || json_equal(wanted, got))
        return true;
    return json_is_string(wanted) && json_is_string(got) && strcmp(type, "str") != 0 &&
           texts_agree(json_string_value(wanted), json_string_value(got));
}

static json_t *value_of(const json_t *attribute)
{
    const json_t *value = json_object_get(attribute, "value");
    return value ? json_deep_copy(value) : json_null();
}

static void add_difference(json_t *differences, const char *operator_name, const char *name,
                           const json_t *expected, const json_t *actual)
{
    const char *before = json_get_text(expected, "type"), *after = json_get_text(actual, "type");
    bool retyped = expected && actual && strcmp(before, after) != 0;
    json_t *type = retyped ? json_textf("%s, now %s", before, after) : json_text(actual ? after : before);
    json_array_append_new(differences, json_pack("{so so so so so}", "operator", json_text(operator_name),
                                                 "name", json_text(name), "type", type, "expected",
                                                 value_of(expected), "actual", value_of(actual)));
}

size_t compare_attributes(const char *operator_name, const json_t *expected, const json_t *actual,
                          json_t *differences)
{
    size_t count = 0;
    const char *name;
    json_t *attribute;
    json_object_foreach ((json_t *)expected, name, attribute) {
        if (attributes_agree(attribute, json_object_get(actual, name)))
            continue;
        add_difference(differences, operator_name, name, attribute, json_object_get(actual, name));
        count++;
    }
    json_object_foreach ((json_t *)actual, name, attribute) {
        if (json_object_get(expected, name))
            continue;
        add_difference(differences, operator_name, name, NULL, attribute);
        count++;
    }
    return count;
}
