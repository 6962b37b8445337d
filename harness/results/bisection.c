#include "results/bisection.h"

static const struct member mention_members[] = {
    MEMBER(mention, id, ALWAYS),
    MEMBER(mention, kind, ALWAYS),
    MEMBER(mention, title, ALWAYS),
};
DEFINE_SHAPE(mention);

static const struct member batch_members[] = {
    MEMBER(batch, revision, ALWAYS),
    MEMBER(batch, seed, ALWAYS),
    MEMBER(batch, build_seconds, UNLESS_NEGATIVE),
    MEMBER(batch, seconds, UNLESS_NEGATIVE),
    MEMBER(batch, trials, UNLESS_NEGATIVE),
    MEMBER(batch, untestable, OPTIONAL),
    MEMBER(batch, held, OPTIONAL),
    OBJECTS(batch, others, mention, OPTIONAL),
    OBJECTS(batch, renamed, mention, OPTIONAL),
    MEMBER(batch, tries, UNLESS_NEGATIVE),
    MEMBER(batch, hits, UNLESS_NEGATIVE),
    MEMBER(batch, clean, UNLESS_NEGATIVE),
};
DEFINE_SHAPE(batch);

static const struct member tested_revision_members[] = {
    MEMBER(tested_revision, revision, ALWAYS),     MEMBER(tested_revision, tries, ALWAYS),
    MEMBER(tested_revision, hits, ALWAYS),         MEMBER(tested_revision, clean, ALWAYS),
    MEMBER(tested_revision, untestable, NULLABLE),
};
DEFINE_SHAPE(tested_revision);

static const struct member bisect_request_members[] = {
    MEMBER(bisect_request, good, ALWAYS, .key = "--good"),
    MEMBER(bisect_request, bad, ALWAYS, .key = "--bad"),
    MEMBER(bisect_request, package, NULLABLE, .key = "--package"),
    MEMBER(bisect_request, python, NULLABLE, .key = "--python"),
    MEMBER(bisect_request, finding, NULLABLE, .key = "--finding"),
    MEMBER(bisect_request, exact, ALWAYS, .key = "--exact"),
    MEMBER(bisect_request, isolated, ALWAYS, .key = "--isolated"),
    MEMBER(bisect_request, build_hash, ALWAYS, .key = "--build"),
    MEMBER(bisect_request, with_hash, ALWAYS, .key = "--with"),
    MEMBER(bisect_request, target_hash, ALWAYS, .key = "scenario or workload"),
};
DEFINE_SHAPE(bisect_request);

static const char *const outcomes[] = {
    "undecided", "found", "turned", "range", "good-end-fails", "bad-end-passes", "bad-end-untestable", NULL};
static const char *const directions[] = {"regression", "fix", NULL};

static const struct member bisection_members[] = {
    MEMBER(bisection, package, NULLABLE),
    MEMBER(bisection, good, ALWAYS),
    MEMBER(bisection, bad, ALWAYS),
    OBJECT(bisection, request, bisect_request, OPTIONAL),
    OBJECTS(bisection, batches, batch, ALWAYS),
    MEMBER(bisection, first_bad, NULLABLE),
    MEMBER(bisection, fixed_in, NULLABLE),
    MEMBER(bisection, last_bad, NULLABLE),
    OBJECT(bisection, turned_into, mention, NULLABLE),
    OBJECT(bisection, turned_from, mention, NULLABLE),
    MEMBER(bisection, confidence, ALWAYS),
    MEMBER(bisection, trials, ALWAYS),
    MEMBER(bisection, builds, ALWAYS),
    MEMBER(bisection, rate, ALWAYS),
    CHOICE(bisection, direction, directions, ALWAYS),
    MEMBER(bisection, candidates, ALWAYS),
    OBJECTS(bisection, tested, tested_revision, ALWAYS),
    CHOICE(bisection, outcome, outcomes, ALWAYS),
    OBJECT(bisection, finding, finding, OPTIONAL),
};
DEFINE_SHAPE(bisection);

const char *bisect_request_difference(const struct bisect_request *left, const struct bisect_request *right)
{
    for (size_t i = 0; i < COUNT_OF(bisect_request_members); i++) {
        const struct member *member = &bisect_request_members[i];
        const void *ours = (const char *)left + member->offset,
                   *theirs = (const char *)right + member->offset;
        if (member->type == MEMBER_FLAG ? *(const bool *)ours != *(const bool *)theirs
                                        : !text_equals(*(char *const *)ours, *(char *const *)theirs))
            return member->key;
    }
    return NULL;
}
