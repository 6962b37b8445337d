#include "evidence/margin.h"

#include <math.h>

#include "protocol/limits.h"

const char *const measure_names[] = {"values", "share", "window", "cosine", "top_k", "psnr", NULL};

static const struct member past_margin_members[] = {
    MEMBER(past_margin, started, ALWAYS),
    MEMBER(past_margin, commit, NULLABLE),
    CHOICE(past_margin, measure, measure_names, ALWAYS),
    MEMBER(past_margin, used, ALWAYS),
    MEMBER(past_margin, value, UNLESS_NEGATIVE),
    MEMBER(past_margin, limit, UNLESS_NEGATIVE),
    MEMBER(past_margin, exceeded, OPTIONAL),
};
DEFINE_SHAPE(past_margin);

static const struct member margin_members[] = {
    MEMBER(margin, output, ALWAYS),
    MEMBER(margin, case_label, ALWAYS, .key = "case"),
    CHOICE(margin, reference, reference_names, ALWAYS),
    CHOICE(margin, measure, measure_names, ALWAYS),
    MEMBER(margin, used, ALWAYS),
    MEMBER(margin, value, UNLESS_NEGATIVE),
    MEMBER(margin, limit, UNLESS_NEGATIVE),
    MEMBER(margin, exceeded, OPTIONAL),
    OBJECTS(margin, runs, past_margin, OPTIONAL),
};
DEFINE_SHAPE(margin);

/* JSON has no infinity. */
static double finite_or(double number, double otherwise)
{
    return isfinite(number) ? number : otherwise;
}

struct margin *margin_new(const char *output, const char *case_label, enum reference reference,
                          struct nearness nearness, bool exceeded)
{
    return NEW(margin, output, case_label, reference, nearness.measure, finite_or(nearness.used, 1),
               finite_or(nearness.value, -1), finite_or(nearness.limit, -1), .exceeded = exceeded);
}

/* Equals go by name, so that the order in which trials end and shards are merged does not show. */
static int worst_first(const struct margin *one, const struct margin *other)
{
    if (one->exceeded != other->exceeded)
        return one->exceeded ? -1 : 1;
    if (one->used != other->used)
        return one->used > other->used ? -1 : 1;
    int by_name = strcmp(one->output, other->output);
    if (by_name || one->reference != other->reference)
        return by_name ? by_name : (int)one->reference - (int)other->reference;
    return strcmp(one->case_label, other->case_label);
}

void margins_forget(struct margins *list, const char *output, enum reference reference)
{
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i]->reference != reference || !text_equals(list->items[i]->output, output))
            continue;
        object_free(list->items[i]);
        list_remove(list, i);
    }
}

void margins_add(struct margins *list, const struct margin *margin)
{
    size_t at = 0;
    for (; at < list->count && worst_first(list->items[at], margin) <= 0; at++)
        if (list->items[at]->reference == margin->reference &&
            text_equals(list->items[at]->output, margin->output))
            return;
    margins_forget(list, margin->output, margin->reference);
    struct margin *copy = list_add(list, object_copy(margin));
    objects_free(&copy->runs);
    for (size_t i = list->count - 1; i > at; i--)
        list->items[i] = list->items[i - 1];
    list->items[at] = copy;
    if (list->count > MAX_MARGINS) {
        object_free(list->items[--list->count]);
        list->items[list->count] = NULL;
    }
}

void margins_add_all(struct margins *list, const struct margins *more)
{
    list_foreach (margin, *more)
        margins_add(list, margin);
}
