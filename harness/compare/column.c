#include "compare/column.h"

#include <float.h>
#include <math.h>

#include "util/seeds.h"

enum { SAMPLE_SIZE = 1024, BLOCK_SIZE = 512 };

/* Attention masks hold -1e4, -1e9 or the type's least value, which says nothing of the values beside them. */
#define MASK_LEVEL (-9000)

static int order_doubles(const void *left, const void *right)
{
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

struct magnitude column_magnitude(const struct column *column, bool quick)
{
    double sample[SAMPLE_SIZE];
    long double squares = 0;
    uint64_t state = 1;
    size_t seen = 0;
    bool sampled = quick && column->count > SAMPLE_SIZE;
    for (size_t i = 0; i < (sampled ? SAMPLE_SIZE : column->count); i++) {
        size_t index = sampled ? random_below(&state, column->count) : i;
        struct number number = element_read(column->element, column_at(column, index));
        long double size = number_modulus(number);
        if (!(size > 0 && size <= DBL_MAX) || number.real <= MASK_LEVEL)
            continue;
        squares += size * size;
        size_t slot = seen < SAMPLE_SIZE ? seen : (size_t)(random_share(&state) * (double)(seen + 1));
        if (slot < SAMPLE_SIZE)
            sample[slot] = (double)size;
        seen++;
    }
    if (!seen)
        return (struct magnitude){0, 0};
    size_t kept = MIN(seen, SAMPLE_SIZE);
    qsort(sample, kept, sizeof *sample, order_doubles);
    return (struct magnitude){sample[(kept - 1) / 2], (double)sqrtl(squares / (long double)seen)};
}

/* Whether all of a block is within bounds. Written with vectors, which -O2 does not always find for itself.
 * Any infinity or NaN gives false, and is left to the exact path. */
#define DEFINE_ALL_CLOSE(name, real, integer, sign_clear)                                                    \
    static bool name(const unsigned char *expected, const unsigned char *actual, size_t bytes, real atol,    \
                     real rtol)                                                                              \
    {                                                                                                        \
        typedef real reals __attribute__((vector_size(16)));                                                 \
        typedef integer bits __attribute__((vector_size(16)));                                               \
        bits close = ~(bits){0};                                                                             \
        for (size_t at = 0; at < bytes; at += sizeof(reals)) {                                               \
            reals wanted, got;                                                                               \
            memcpy(&wanted, expected + at, sizeof wanted);                                                   \
            memcpy(&got, actual + at, sizeof got);                                                           \
            reals gap = (reals)((bits)(got - wanted) & (sign_clear));                                        \
            close &= (bits)(gap - rtol * (reals)((bits)wanted & (sign_clear)) <= atol);                      \
        }                                                                                                    \
        uint64_t halves[2];                                                                                  \
        memcpy(halves, &close, sizeof halves);                                                               \
        return (halves[0] & halves[1]) == UINT64_MAX;                                                        \
    }

DEFINE_ALL_CLOSE(floats_are_close, float, int32_t, INT32_MAX)
DEFINE_ALL_CLOSE(doubles_are_close, double, int64_t, INT64_MAX)

static bool is_dense(const struct column *column)
{
    return column->item_size == column->element->size * column->element->count;
}

/* False says only that the block needs a closer look. */
static bool block_is_close(const struct column *expected, const struct column *actual, size_t start,
                           double atol, double rtol)
{
    const struct element *type = expected->element, *other = actual->element;
    if (start + BLOCK_SIZE > expected->count || !is_dense(expected) || !is_dense(actual) ||
        type->kind != other->kind || type->size != other->size || type->swapped != other->swapped)
        return false;
    const unsigned char *wanted = column_at(expected, start), *got = column_at(actual, start);
    size_t bytes = BLOCK_SIZE * type->size;
    /* Each part of a complex number within half the bounds puts the whole within them. */
    size_t parts = type->kind == ELEMENT_COMPLEX ? 2 : 1;
    size_t width = !type->swapped && (type->kind == ELEMENT_FLOAT || parts == 2) ? type->size / parts : 0;
    atol = fmin(atol / (double)parts, FLT_MAX);
    rtol = fmin(rtol / (double)parts, 1);
    return (width == sizeof(float) && floats_are_close(wanted, got, bytes, (float)atol, (float)rtol)) ||
           (width == sizeof(double) && doubles_are_close(wanted, got, bytes, atol, rtol)) ||
           memcmp(wanted, got, bytes) == 0;
}

size_t column_string_difference(const struct column *expected, const struct column *actual, size_t index)
{
    const struct element *type = expected->element, *other = actual->element;
    const unsigned char *wanted = column_at(expected, index), *got = column_at(actual, index);
    size_t length = MAX(type->size, other->size) / (type->kind == ELEMENT_UNICODE ? 4 : 1);
    for (size_t i = 0; i < length; i++)
        if (element_read_character(type, wanted, i) != element_read_character(other, got, i))
            return i;
    return SIZE_MAX;
}

struct gap {
    long double size, allowed; /* `allowed` is without the rounding */
};

static struct gap value_gap(const struct column *expected, const struct column *actual, size_t index,
                            const struct allowance *allowance)
{
    if (!element_is_number(expected->element))
        return (struct gap){column_string_difference(expected, actual, index) == SIZE_MAX ? 0 : INFINITY, 0};
    struct number wanted = element_read(expected->element, column_at(expected, index));
    struct number got = element_read(actual->element, column_at(actual, index));
    long double gap = number_gap(wanted, got);
    if (gap == 0 || isinf(gap))
        return (struct gap){gap, 0};
    long double size = number_modulus(wanted);
    return (struct gap){gap, allowance->atol + (isfinite(size) ? allowance->rtol * size : 0)};
}

struct differences column_scan(const struct column *expected, const struct column *actual,
                               struct allowance allowance, uint8_t *marks)
{
    struct differences found = {.nearest = NEARNESS_OF(0)};
    for (size_t start = 0; start < expected->count; start += BLOCK_SIZE) {
        /* Few blocks hold a value that is nearer its limit than all before it. */
        double record = fmin(found.nearest.used, 1);
        if (block_is_close(expected, actual, start, allowance.rounding + record * allowance.atol,
                           record * allowance.rtol))
            continue;
        for (size_t i = start; i < start + BLOCK_SIZE && i < expected->count; i++) {
            struct gap gap = value_gap(expected, actual, i, &allowance);
            long double error = gap.size - allowance.rounding;
            if (error <= 0)
                continue;
            double used = gap.allowed > 0 ? (double)(error / gap.allowed) : INFINITY;
            found.nearest = nearness_worse(
                found.nearest, (struct nearness){MEASURE_VALUES, used, (double)error, (double)gap.allowed});
            if (error <= gap.allowed)
                continue;
            found.count++;
            if (gap.size > found.largest) {
                found.worst = i;
                found.largest = gap.size;
            }
            if (marks)
                marks[i / 8] |= (uint8_t)(1U << i % 8);
        }
    }
    return found;
}
