#include "compare/bounds.h"

#include <float.h>
#include <math.h>

#define LEVELS_SHARE 0.01
#define WINDOW_SHARE 0.25

enum { FLOOR_MIN_VALUES = 64, FEWEST_LEVELS = 16, WIDE_IMAGE_LEVELS = 7 };

struct precision {
    double rtol;
    double floor; /* the rounding noise that large values leave in small ones, as a share of the RMS */
};

static struct precision precision_of(const struct element *element)
{
    size_t size = element->kind == ELEMENT_COMPLEX ? element->size / 2 : element->size;
    if (element_is_integer(element) || !element_is_number(element))
        return (struct precision){0, 0};
    if (size == 2)
        return (struct precision){element->kind == ELEMENT_BFLOAT ? 2e-2 : 4e-3, 0};
    return size == 4 ? (struct precision){1e-4, 16 * FLT_EPSILON}
                     : (struct precision){1e-9, 16 * DBL_EPSILON};
}

double bounds_default_rtol(const struct element *one, const struct element *other)
{
    return fmax(precision_of(one).rtol, precision_of(other).rtol);
}

/* An image rounded from floats flips a few scattered levels when the floats move in their last bits. A shift
 * of a smooth picture also changes values by one level, but far more of them. */
static struct bounds for_integers(const struct column *expected, const struct element *actual,
                                  const struct planes *planes)
{
    struct bounds exact = {.limit = INFINITY};
    const struct element *narrow = actual->size < expected->element->size ? actual : expected->element;
    if (!planes->image || narrow->kind != ELEMENT_UNSIGNED)
        return exact;
    /* Values this small are labels or a mask, where one level is a wrong answer. */
    if (column_magnitude(expected, true).median < FEWEST_LEVELS)
        return exact;
    if (narrow->size == 1)
        return (struct bounds){.share = LEVELS_SHARE, .window = WINDOW_SHARE, .limit = 1};
    exact.atol = narrow->size == 2 && planes->channels > 1 ? WIDE_IMAGE_LEVELS : 0;
    return exact;
}

struct bounds bounds_settle(struct tolerance tolerance, const struct column *expected,
                            const struct element *actual, const struct planes *planes, bool quick)
{
    struct precision precision = precision_of(expected->element), other = precision_of(actual);
    if (other.rtol > precision.rtol)
        precision = other;
    if (precision.rtol == 0 && !tolerance_bounds_values(tolerance))
        return for_integers(expected, actual, planes);
    struct bounds bounds = {.atol = fmax(tolerance.atol, 0), .limit = INFINITY};
    bounds.rtol = tolerance.rtol < 0 ? precision.rtol : tolerance.rtol;
    bounds.share = tolerance.share < 0 ? fmax(tolerance.window, 0) : tolerance.share;
    /* Scattered differences must not fill a window by chance. */
    bounds.window = tolerance.window < 0 ? WINDOW_SHARE + 2 * bounds.share : tolerance.window;
    if (tolerance.atol < 0 && precision.rtol > 0) {
        /* A sum's rounding error follows the size of its terms, so a value near zero is as noisy as its
         * neighbours. The median stands for them: one huge value does not excuse errors in the rest. */
        struct magnitude magnitude = column_magnitude(expected, quick);
        double floor = !quick && expected->count >= FLOOR_MIN_VALUES ? precision.floor : 0;
        bounds.atol = fmax(precision.rtol * magnitude.median, floor * magnitude.root_mean_square) *
                      fmin(bounds.rtol / precision.rtol, 1);
        bounds.sampled = quick;
    }
    return bounds;
}
