/* given.h: one value that a step gave, while it is being held against its references. */
#ifndef GILROY_SUBJECT_GIVEN_H
#define GILROY_SUBJECT_GIVEN_H

#include "compare/compare.h"
#include "subject/subject.h"

/* How many values of one output have differed, in one case and at one stage of recovery. */
struct differed {
    int from_expected, from_reference;
    bool was_right; /* by a fresh process's value */
    int steadiness; /* see steadiness.h */
};

/* One output or operator that a step gave, or should have. */
struct given {
    struct subject *subject;
    struct observation *seen;
    struct difference is; /* as far as that is known before comparing */
    struct differed *differed;
    struct job *job; /* that ran its trial, or NULL */
    bool is_alone;   /* no other thread took steps */
};

/* The texts are borrowed. `whole` is the result that it is a leaf of, or else its own name. */
struct given given_of(struct subject *subject, struct observation *seen, size_t case_number, const char *name,
                      const char *whole);
static inline bool given_is_leaf(const struct given *given)
{
    return !text_equals(given->is.name, given->is.whole);
}

/* Lists it as unchecked where it can't be read. */
bool given_read_tensor(const struct given *given, const struct event *event, struct tensor *tensor);
bool given_is_repeatable(const struct given *given);
void given_note_margin(const struct given *given, enum reference reference,
                       const struct comparison *comparison);
/* Whether it is wrong. One that differs between fresh processes is not, and has no margin either. */
bool given_settle(const struct given *given, enum reference reference, const struct comparison *comparison);
/* To the evidence, which owns it. */
struct difference *given_add_difference(const struct given *given, enum reference reference,
                                        const char *summary);

#endif
