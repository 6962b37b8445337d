/* finding.h: what a finding is. Its members are the fields of docs/results.md, and the structs are objects
 * (see util/object.h). finding.c says which may be NULL. */
#ifndef GILROY_FINDING_FINDING_H
#define GILROY_FINDING_FINDING_H

#include "finding/growth.h"
#include "finding/kind.h"
#include "finding/race.h"

/* Of the detail that lists the functions outside the culprit, from the innermost. */
#define BENEATH_LABEL "beneath"
/* Of the stack in which a leaked object was made. */
#define ALLOCATION_TITLE "Allocated"

struct detail {
    const char *label, *text;
};

/* Another thread, or a related place. */
struct titled_stack {
    const char *title;
    struct frames stack;
    struct python_frames python_stack;
};

/* One thread of a deadlock. */
struct wait {
    const char *thread, *waits_for, *held_by, *in;
};

/* The failed allocation. */
struct fault {
    const char *allocator, *thread;
    int64_t size;
    bool injected;
    enum harm outcome;
};

struct changed_attribute {
    const char *operator_name, *name, *type, *expected, *actual;
};

/* Files in the finding's folder. */
struct images {
    const char *expected, *actual, *difference;
};

/* What an output was held against. */
enum reference { REFERENCE_FRESH, REFERENCE_GOLDEN, REFERENCE_EXPECT, REFERENCE_AGAINST };
/* As stored, ending with NULL; and in a sentence, as "its golden". */
extern const char *const reference_names[], *const reference_phrases[];

struct mismatch {
    const char *output, *case_label, *summary;
    enum reference reference;
    struct strings order;
    LIST_TYPE(changed_attributes, struct changed_attribute *) attributes;
    struct images *images;
};

struct place {
    const char *function, *module;
    int64_t hits;
};

/* An earlier run's count of a finding, with the bounds on its rate. */
struct past_run {
    const char *started, *commit;
    int64_t hits, trials;
    double low, high;
};
LIST_TYPE(past_runs, struct past_run *);

struct finding_history {
    const char *status;
    struct past_runs runs;
};

/* Which of two environments have it. A status that can't be read must not excuse it, so "both" is not first.
 */
enum presence_status { PRESENCE_UNDECIDED, PRESENCE_BOTH, PRESENCE_GONE, PRESENCE_NEW, PRESENCE_COUNT };

struct finding_presence {
    enum presence_status status;
    const char *evidence;
};

struct finding {
    const struct finding_kind *kind;
    const char *id; /* these three are identity.c's alone to write */
    int64_t id_scheme;
    struct strings aliases;

    /* What a detector says of every finding. */
    const char *title, *output, *test;
    struct frame *culprit, *caller;
    struct python_frame *python;
    struct frames stack;
    struct python_frames python_stack;
    LIST_TYPE(details, struct detail *) details;
    struct strings notes;
    LIST_TYPE(titled_stacks, struct titled_stack *) stacks;

    /* And of some. They are no union, since an `oom` finding keeps those of what followed the failure. */
    const char *signal, *address, *thread, *provocation;
    struct frame *released_by, *mishandled_by;
    LIST_TYPE(waits, struct wait *) cycle;
    struct fault *fault;
    struct mismatch *mismatch;
    struct race *race;
    struct leak *leak;
    struct unwritten *unwritten;

    /* What triage and counting add. */
    bool is_split;            /* from what a release made one finding, whose id the other parts have too */
    unsigned habit;           /* or 0; not stored. Findings with the same are one, even if they are split. */
    const char *former_title; /* of its symptom, where it has been retitled after its cause */
    bool minor, confirmed, wanders;
    int64_t hits, first_trial;
    double first_after;
    LIST_TYPE(places, struct place *) places; /* has items, if only an empty array, once it is regrouped */

    /* What the results add. */
    bool expected;
    const char *known, *folder;
    const char *inspected; /* "process" or "core", where no trial showed it; else NULL */
    struct finding_history *history;
    struct finding_presence *against;
};
LIST_TYPE(findings, struct finding *);

extern const struct shape finding_shape, detail_shape, titled_stack_shape, wait_shape, fault_shape,
    changed_attribute_shape, images_shape, mismatch_shape, place_shape, past_run_shape, finding_history_shape,
    finding_presence_shape;

static inline bool finding_is(const struct finding *finding, enum kind kind)
{
    return finding->kind == &finding_kinds[kind];
}

static inline bool finding_has_presence(const struct finding *finding, enum presence_status status)
{
    return finding->against && finding->against->status == status;
}

/* Whether a failed allocation was mishandled in another library than the one that made it. */
static inline bool finding_is_anothers_doing(const struct finding *finding)
{
    return finding->mishandled_by &&
           !text_equals(finding->mishandled_by->module, frame_module(finding->culprit));
}

/* As against the interpreter, the standard library, or no native code at all. */
static inline bool finding_blames_library(const struct finding *finding)
{
    return finding->culprit && finding->culprit->maker == MAKER_LIBRARY;
}

static inline bool finding_fails(const struct finding *finding)
{
    return !finding->expected && !finding->minor && !finding->known &&
           !finding_has_presence(finding, PRESENCE_BOTH);
}

/* Adds its hits to the same place of the finding's, or else a copy while there are fewer than `most`. */
void finding_count_place(struct finding *finding, const struct place *seen, size_t most);
void finding_count_hit_at(struct finding *finding, const struct frame *frame);
/* From now on each hit is counted at its place, since one cause shows in several. */
void finding_keep_places(struct finding *finding);

#endif
