/* psnr.c: for images. Each picture of a batch must keep its peak signal-to-noise ratio. */
#include "compare/planes.h"
#include "compare/stretch.h"

/* White, for the types that have one; else 0. */
static double white_of(const struct element *element)
{
    return element->kind != ELEMENT_UNSIGNED ? 0 : element->size == 1 ? 255 : element->size == 2 ? 65535 : 0;
}

static size_t span(const struct tensor *tensor, const struct element *element)
{
    struct planes planes = planes_of(tensor);
    bool suits = (element_is_real_float(element) || white_of(element) > 0) &&
                 planes.height >= IMAGE_MIN_SIDE && planes.width >= IMAGE_MIN_SIDE;
    return suits ? planes.height * planes.width * planes.channels : 0;
}

static struct reading take(const struct stretch *picture, double least)
{
    long double squares = 0, low = 0, high = 0;
    size_t finite = 0;
    for (size_t i = 0; i < picture->count; i++) {
        struct value_pair pair = stretch_at(picture, i);
        if (!isfinite(pair.expected))
            continue;
        squares += (pair.actual - pair.expected) * (pair.actual - pair.expected);
        low = MIN(low, pair.expected);
        high = MAX(high, pair.expected);
        finite++;
    }
    /* Floats do not say whether they run to 1, from -1 or to 255. What the picture spans is never more than
     * the true range, so the guess errs towards strictness, and has no step for an overshoot to trip. */
    long double white = white_of(picture->actual->element), peak = white > 0 ? white : MAX(high - low, 1);
    double psnr = squares > 0 ? (double)(10 * log10l(peak * peak * (long double)finite / squares)) : INFINITY;
    struct reading reading = {psnr >= least, pow(10, (least - psnr) / 20), .value = isinf(psnr) ? -1 : psnr};
    if (!reading.within)
        snprintf(reading.words, sizeof reading.words,
                 "PSNR %.1f dB over a range of %.4Lg, where the least is %.15g dB", floor(10 * psnr) / 10,
                 peak, least);
    return reading;
}

const struct measure_kind psnr_kind = {
    .measure = MEASURE_PSNR,
    .limit_at = offsetof(struct tolerance, psnr),
    .flawless = -1,
    .unit = "picture",
    .needs = "psnr needs an image",
    .span = span,
    .take = take,
};
