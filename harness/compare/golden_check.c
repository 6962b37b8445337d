/* golden_check.c: checks outputs and attributes against a case's variants. It reads the files every time, and
 * never writes. */
#include <stdlib.h>

#include "compare/stored.h"
#include "compare/variant.h"

static void say_missing(const char *folder, const json_t *params, const char *what, const char *name,
                        struct error *err)
{
    char *label = case_label(params);
    error_set(err, "no golden for the %s \"%.100s\" (%s) in %s", what, name, label, folder);
    free(label);
}

/* Short of a match, a variant that can't be read matters most: it might have been the one that matches. */
static bool outranks(enum golden_status status, enum golden_status best)
{
    static const int ranks[] = {
        [GOLDEN_MISSING] = 0, [GOLDEN_DIFFERS] = 1, [GOLDEN_UNREADABLE] = 2, [GOLDEN_MATCHES] = 3};
    return ranks[status] > ranks[best];
}

enum golden_status golden_check_output(const char *folder, const json_t *params, const char *name,
                                       const struct tensor *actual, struct tolerance tolerance,
                                       struct tensor *closest, struct comparison *comparison,
                                       struct error *err)
{
    struct strings variants = variant_list(folder, params);
    enum golden_status best = GOLDEN_MISSING;
    *closest = (struct tensor){0};
    *comparison = (struct comparison){0};
    say_missing(folder, params, "output", name, err);
    for (size_t i = 0; best != GOLDEN_MATCHES && i < variants.count; i++) {
        struct error cause;
        struct tensor expected = {0};
        struct comparison found = {0};
        json_t *manifest = variant_read(variants.items[i], &cause);
        const json_t *entry = variant_find(manifest, "outputs", name);
        enum golden_status status = manifest ? GOLDEN_MISSING : GOLDEN_UNREADABLE;
        if (entry)
            status = stored_check(variants.items[i], entry, actual, tolerance, &expected, &found, &cause);
        bool nearer =
            status == GOLDEN_DIFFERS && best == GOLDEN_DIFFERS && found.distance < comparison->distance;
        if (nearer || outranks(status, best)) {
            best = status;
            tensor_free(closest);
            *closest = expected;
            *comparison = found;
            if (status == GOLDEN_UNREADABLE)
                *err = cause;
        } else {
            tensor_free(&expected);
        }
        json_decref(manifest);
    }
    strings_free(&variants);
    return best;
}

enum golden_status golden_check_attributes(const char *folder, const json_t *params,
                                           const char *operator_name, const json_t *actual,
                                           json_t *differences, struct error *err)
{
    struct strings variants = variant_list(folder, params);
    enum golden_status best = GOLDEN_MISSING;
    json_t *fewest = NULL;
    say_missing(folder, params, "attributes of", operator_name, err);
    for (size_t i = 0; best != GOLDEN_MATCHES && i < variants.count; i++) {
        json_t *manifest = variant_read(variants.items[i], err), *found = json_array();
        const json_t *expected = variant_find(manifest, "attributes", operator_name);
        enum golden_status status = manifest ? GOLDEN_MISSING : GOLDEN_UNREADABLE;
        if (expected)
            status =
                compare_attributes(operator_name, expected, actual, found) ? GOLDEN_DIFFERS : GOLDEN_MATCHES;
        if (status == GOLDEN_DIFFERS && (!fewest || json_array_size(found) < json_array_size(fewest))) {
            json_decref(fewest);
            fewest = json_incref(found);
        }
        best = outranks(status, best) ? status : best;
        json_decref(found);
        json_decref(manifest);
    }
    if (best == GOLDEN_DIFFERS)
        json_array_extend(differences, fewest);
    json_decref(fewest);
    strings_free(&variants);
    return best;
}

struct strings golden_output_names(const char *folder, const json_t *params)
{
    struct strings variants = variant_list(folder, params), names = {0};
    json_t *holders = json_object(), *value;
    const char *name;
    for (size_t i = 0; i < variants.count; i++) {
        struct error reported_by_checks;
        json_t *manifest = variant_read(variants.items[i], &reported_by_checks);
        json_object_foreach (json_object_get(manifest, "outputs"), name, value)
            json_add_integer(holders, name, 1);
        json_decref(manifest);
    }
    json_object_foreach (holders, name, value)
        if ((size_t)json_integer_value(value) == variants.count)
            strings_add(&names, name);
    json_decref(holders);
    strings_free(&variants);
    return names;
}
