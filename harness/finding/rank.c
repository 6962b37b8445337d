#include "finding/rank.h"

static enum harm harm_of(const struct finding *finding)
{
    return finding->fault ? finding->fault->outcome : HARM_RECOVERED;
}

bool finding_is_worse(const struct finding *ours, const struct finding *theirs)
{
    return ours->minor != theirs->minor ? theirs->minor : harm_is_worse(harm_of(ours), harm_of(theirs));
}

bool finding_needs_event(const struct finding *finding)
{
    uint32_t named = finding->provocation ? ways_named(finding->provocation) : 0;
    return named && ways[__builtin_ctz(named)].reach != REACH_TIMING;
}

/* By what it takes: a small request seldom fails where memory is overcommitted, and a large one often does.
 */
static int likelihood_of(const struct finding *finding)
{
    enum { NEEDS_SMALL_FAILURE, NEEDS_FAILURE, NEEDS_EVENT, NEEDS_ONLY_STEPS };
    enum { LARGE = 1 << 20 };
    const struct fault *fault = finding->fault;
    if (fault && fault->injected && fault->size < LARGE)
        return fault->size < SMALL_REQUEST ? NEEDS_SMALL_FAILURE : NEEDS_FAILURE;
    return fault || finding_needs_event(finding) ? NEEDS_EVENT : NEEDS_ONLY_STEPS;
}

/* Compared in order; more comes first. */
struct weight {
    int64_t keys[9];
};

static struct weight weight_of(const struct finding *finding)
{
    enum harm harm = harm_of(finding);
    return (struct weight){{
        !finding->minor,
        !finding->expected,
        !finding->known,
        likelihood_of(finding),
        finding->kind->severity,
        harm_is_silent(harm) ? harm : 0,
        finding->fault ? finding->fault->size : 0,
        harm_makes_finding(harm) ? harm : 0,
        ~MAX(finding->first_trial, 0),
    }};
}

static int compare_weights(const void *left, const void *right)
{
    const struct finding *first = *(struct finding *const *)left, *second = *(struct finding *const *)right;
    struct weight ours = weight_of(first), theirs = weight_of(second);
    for (size_t i = 0; i < COUNT_OF(ours.keys); i++)
        if (ours.keys[i] != theirs.keys[i])
            return ours.keys[i] > theirs.keys[i] ? -1 : 1;
    return strcmp(first->id, second->id);
}

void findings_rank(struct findings *findings)
{
    if (findings->count)
        qsort(findings->items, findings->count, sizeof *findings->items, compare_weights);
}
