/* results_helpers.h: summaries for tests, written as JSON with ' in the place of ". */
#ifndef GILROY_TESTS_RESULTS_HELPERS_H
#define GILROY_TESTS_RESULTS_HELPERS_H

#include <stdlib.h>
#include <string.h>

#include "tests/unit/unit.h"
#include "util/object_json.h"

#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%.3000s", part, text)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "\"%s\" is in:\n%.3000s", part, text)

/* Keeps a value for the rest of the test, so that tests need not free each one. */
static inline json_t *held(json_t *value)
{
    static json_t *all;
    all = all ? all : json_array();
    json_array_append_new(all, value);
    return value;
}

/* The same for a string. */
static inline const char *held_text(char *text)
{
    ck_assert_ptr_nonnull(text);
    const char *kept = json_string_value(held(json_string_nocheck(text)));
    free(text);
    return kept;
}

static inline PRINTF_LIKE(1) json_t *sample(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    json_error_t problem;
    json_t *value = json_loads(text, JSON_DECODE_ANY, &problem);
    ck_assert_msg(value, "%s in %s", problem.text, text);
    free(text);
    return held(value);
}

/* The same as an object: SAMPLE(finding, "{'id': '%s'}", id) */
#define SAMPLE(type, ...) ((struct type *)held_object(object_from_json(&type##_shape, sample(__VA_ARGS__))))
static inline void *held_object(void *object)
{
    static struct objects all;
    return list_add(&all, object);
}

/* An object as it would be stored, for member() and assert_member(). */
static inline json_t *stored(const void *object)
{
    return held(object_to_json(object));
}

/* member(summary, "scenarios.0.name") */
static inline json_t *member(const json_t *value, const char *path)
{
    char *key = g_strdup_printf("%.*s", (int)strcspn(path, "."), path);
    json_t *inner =
        json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10)) : json_object_get(value, key);
    free(key);
    return strchr(path, '.') ? member(inner, strchr(path, '.') + 1) : inner;
}

/* `expected` is in the form that sample() takes, or NULL for a member that must be missing. */
#define assert_member(value, path, expected) check_member(value, path, expected, __LINE__)
static inline void check_member(const json_t *value, const char *path, const char *expected, int line)
{
    const json_t *found = member(value, path);
    const char *shown = found ? held_text(json_dumps(found, JSON_ENCODE_ANY)) : "missing";
    ck_assert_msg(expected ? json_equal(found, sample("%s", expected)) : !found, "line %d: %s is %.2000s",
                  line, path, shown);
}

#endif
