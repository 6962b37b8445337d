#include "compare/measure.h"

#include "compare/stretch.h"

static const struct measure_kind *const kinds[] = {&cosine_kind, &top_k_kind, &psnr_kind};

static double limit_of(const struct measure_kind *kind, const struct tolerance *tolerance)
{
    return *(const double *)((const char *)tolerance + kind->limit_at);
}

static bool applies(const struct measure_kind *kind, const struct tolerance *tolerance,
                    const struct tensor *tensor, const struct element *element)
{
    return limit_of(kind, tolerance) > 0 && kind->span(tensor, element);
}

struct nearness measures_at_best(struct tolerance tolerance, const struct tensor *tensor,
                                 const struct element *element)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (applies(kinds[i], &tolerance, tensor, element))
            return (struct nearness){kinds[i]->measure, 0, kinds[i]->flawless,
                                     limit_of(kinds[i], &tolerance)};
    return NEARNESS_OF(0);
}

const char *measures_need(struct tolerance tolerance)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (limit_of(kinds[i], &tolerance) > 0)
            return kinds[i]->needs;
    return NULL;
}

/* Its indices on the axes before its own, as in "[2, 17]". */
static char *place_of(const struct tensor *tensor, const struct stretch *stretch)
{
    struct tensor place = {.dimensions = tensor->dimensions};
    for (size_t within = 1; within < stretch->count;)
        within *= (size_t)tensor->shape[--place.dimensions];
    size_t number = stretch->start / stretch->count;
    for (int i = place.dimensions - 1; i >= 0; i--) {
        place.shape[i] = (int64_t)(number % (size_t)tensor->shape[i]);
        number /= (size_t)tensor->shape[i];
    }
    return tensor_describe_shape(&place);
}

/* The worst stretch speaks for all, since a mean would let a batch hide its one wrong member. */
static struct measured take_each(const struct measure_kind *kind, double limit, const struct tensor *tensor,
                                 struct stretch stretch)
{
    struct reading worst = {.within = true, .value = kind->flawless};
    struct stretch worst_stretch = stretch;
    size_t wrong = 0, all = stretch.actual->count / stretch.count;
    for (size_t i = 0; i < all; i++) {
        stretch.start = i * stretch.count;
        struct reading reading = kind->take(&stretch, limit);
        wrong += !reading.within;
        if (reading.within == worst.within ? reading.used > worst.used : !reading.within) {
            worst = reading;
            worst_stretch = stretch;
        }
    }
    struct measured measured = {.nearness = {kind->measure, worst.used, worst.value, limit}};
    g_autofree char *place = wrong ? place_of(tensor, &worst_stretch) : NULL;
    if (wrong)
        measured.fault = all == 1
                             ? g_strdup(worst.words)
                             : g_strdup_printf("%zu of %zu %ss differ%s at %s: %s", wrong, all, kind->unit,
                                               wrong == 1 ? "s," : "; worst", place, worst.words);
    return measured;
}

struct measured measures_take(struct tolerance tolerance, const struct tensor *tensor,
                              const struct column *expected, const struct column *actual, double rounding)
{
    struct nearness nearest = measures_at_best(tolerance, tensor, actual->element);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!applies(kinds[i], &tolerance, tensor, actual->element))
            continue;
        struct stretch first = {expected, actual, 0, kinds[i]->span(tensor, actual->element), rounding};
        struct measured measured = take_each(kinds[i], limit_of(kinds[i], &tolerance), tensor, first);
        if (measured.fault)
            return measured;
        nearest = nearness_worse(nearest, measured.nearness);
    }
    return (struct measured){.nearness = nearest};
}
