#include "compare/attributes.h"

#include <ctype.h>
#include <math.h>

#define FLOAT_TOLERANCE 1e-9

static const struct member attribute_members[] = {
    MEMBER(attribute, name, UNSTORED),
    MEMBER(attribute, type, ALWAYS),
    MEMBER(attribute, value, ALWAYS),
};
DEFINE_SHAPE(attribute);

static const struct member operator_attributes_members[] = {
    MEMBER(operator_attributes, name, UNSTORED),
    OBJECTS(operator_attributes, attributes, attribute, ALWAYS),
};
DEFINE_SHAPE(operator_attributes);

static const struct member attribute_change_members[] = {
    MEMBER(attribute_change, name, ALWAYS),
    MEMBER(attribute_change, type, ALWAYS),
    MEMBER(attribute_change, expected, NULLABLE),
    MEMBER(attribute_change, actual, NULLABLE),
};
DEFINE_SHAPE(attribute_change);

void attribute_changes_free(struct attribute_changes *changes)
{
    objects_free(changes);
}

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

static bool attributes_agree(const struct attribute *expected, const struct attribute *actual)
{
    return text_equals(expected->type, actual->type) &&
           (text_equals(expected->value, actual->value) ||
            (!text_equals(expected->type, "str") && texts_agree(expected->value, actual->value)));
}

struct attribute_changes compare_attributes(const struct operator_attributes *expected,
                                            const struct operator_attributes *actual)
{
    struct attribute_changes changes = {0};
    list_foreach (wanted, expected->attributes) {
        const struct attribute *got = objects_find(actual->attributes, wanted->name);
        /* Of two with one name, the last counts, as it will once they are stored. */
        if (wanted != objects_find(expected->attributes, wanted->name) ||
            (got && attributes_agree(wanted, got)))
            continue;
        struct attribute_change *change = list_add(&changes, NEW(attribute_change, wanted->name, wanted->type,
                                                                 wanted->value, got ? got->value : NULL));
        if (got && !text_equals(wanted->type, got->type))
            text_setf(&change->type, "%s, now %s", wanted->type, got->type);
    }
    list_foreach (got, actual->attributes)
        if (!objects_find(expected->attributes, got->name))
            list_add(&changes, NEW(attribute_change, got->name, got->type, NULL, got->value));
    return changes;
}
