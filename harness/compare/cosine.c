/* cosine.c: for embeddings. Each vector along the last axis must point the way it did. */
#include "compare/stretch.h"

/* Quantised embeddings are int8. Wider integers are ids or counts, of which nearly the same is wrong. */
static size_t span(const struct tensor *tensor, const struct element *element)
{
    bool quantised = element->kind == ELEMENT_SIGNED && element->size == 1;
    return element_is_real_float(element) || quantised ? tensor_row_length(tensor) : 0;
}

static struct reading take(const struct stretch *vector, double least)
{
    /* A long double holds the square of any double. */
    long double product = 0, expected = 0, actual = 0;
    for (size_t i = 0; i < vector->count; i++) {
        struct value_pair pair = stretch_at(vector, i);
        if (!isfinite(pair.expected))
            continue;
        product += pair.expected * pair.actual;
        expected += pair.expected * pair.expected;
        actual += pair.actual * pair.actual;
    }
    /* A zero vector has no direction: it is like another, and unlike all the rest. */
    bool directed = expected > 0 && actual > 0;
    long double ratio = directed ? product / sqrtl(expected) / sqrtl(actual) : expected == actual;
    double cosine = CLAMP((double)ratio, -1, 1);
    struct reading reading = {cosine >= least, (1 - cosine) / (1 - least), .value = cosine};
    if (!reading.within && directed)
        snprintf(reading.words, sizeof reading.words, "cosine %s, where the least is %.15g",
                 text_near_one(cosine).text, least);
    else if (!reading.within)
        snprintf(reading.words, sizeof reading.words, "%s, so there is no cosine",
                 actual > 0 ? "expected only zeros, and got others" : "got only zeros");
    return reading;
}

const struct measure_kind cosine_kind = {
    .measure = MEASURE_COSINE,
    .limit_at = offsetof(struct tolerance, cosine),
    .flawless = 1,
    .unit = "vector",
    .needs = "cosine needs vectors of floats or int8",
    .span = span,
    .take = take,
};
