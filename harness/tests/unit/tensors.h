/* tensors.h: makes tensors for the tests of harness/compare. */
#ifndef GILROY_TESTS_TENSORS_H
#define GILROY_TESTS_TENSORS_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/attributes.h"
#include "compare/compare.h"
#include "tests/unit/unit.h"
#include "util/seeds.h"

/* A tensor that borrows `values`, a C array, as its one axis. */
#define VECTOR(type_format, values)                                                                          \
    (&(struct tensor){                                                                                       \
        type_format, sizeof(values)[0], 1, {COUNT_OF(values)}, (void *)(values), sizeof(values)})
/* Likewise with no axis, for any C object. */
#define SCALAR(type_format, value)                                                                           \
    (&(struct tensor){type_format, sizeof(value), 0, {0}, (void *)&(value), sizeof(value)})

/* `shape` is as "3 64 64". */
static inline struct tensor zeros(const char *format, size_t item_size, const char *shape)
{
    struct tensor tensor = {g_strdup(format), item_size, .dimensions = 0};
    for (char *end; *shape; shape = end)
        tensor.shape[tensor.dimensions++] = strtol(shape, &end, 10);
    tensor.size = tensor_count(&tensor) * item_size;
    tensor.data = g_malloc0(tensor.size + 1);
    return tensor;
}

/* Values spread over all that an image of that type holds. */
static inline struct tensor speckled(const char *format, size_t item_size, const char *shape, uint64_t seed)
{
    struct tensor tensor = zeros(format, item_size, shape);
    struct element element = tensor_element(&tensor);
    double white = element.kind != ELEMENT_UNSIGNED ? 1 : item_size == 1 ? 255 : 65535;
    for (size_t i = 0; i < tensor_count(&tensor); i++) {
        if (item_size == sizeof(double))
            ((double *)tensor.data)[i] = random_share(&seed);
        else
            element_write(&element, (char *)tensor.data + i * item_size, white * random_share(&seed));
    }
    return tensor;
}

/* `words` has a name, a type and a value for each attribute. */
static inline struct operator_attributes *operator_of(const char *name, const char *const *words)
{
    struct operator_attributes *made = NEW(operator_attributes, .name = name);
    for (; *words; words += 3)
        list_add(&made->attributes, NEW(attribute, words[0], words[1], words[2]));
    return made;
}

static inline void assert_equal(struct comparison comparison)
{
    ck_assert_msg(comparison.equal, "%s", comparison.summary);
}

static inline void assert_unequal(struct comparison comparison, const char *words)
{
    ck_assert_msg(!comparison.equal, "equal; wanted %s", words);
    ck_assert_msg(strstr(comparison.summary, words), "wanted %s, got %s", words, comparison.summary);
}

static inline struct comparison by_default(const struct tensor *expected, const struct tensor *actual)
{
    return compare_tensors(expected, actual, TOLERANCE_DEFAULT);
}

#endif
