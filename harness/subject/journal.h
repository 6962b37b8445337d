/* journal.h: what gilroy's pytest plugin has written so far: a line of JSON as each test starts and ends. */
#ifndef GILROY_SUBJECT_JOURNAL_H
#define GILROY_SUBJECT_JOURNAL_H

#include "util/object.h"

struct test_event {
    const char *event, *test, *outcome, *exception, *message, *text, *file, *function;
    int64_t line, status;
    bool xfailed;
};

struct test_journal {
    size_t started, ran, skipped; /* the last two count tests that ended */
    const char *running;          /* the test that has started and not ended, or NULL */
    bool finished;
    int64_t status;        /* pytest's, once it has finished */
    struct strings listed; /* where pytest was only asked which tests there are */
    struct strings gaps;   /* sentences on tests that pytest left out unasked */
    LIST_TYPE(test_events, struct test_event *) failures; /* the first of each type in each function */
};
void test_journal_free(struct test_journal *journal);

/* Replaces what `journal` held. A missing file is an empty one. */
void test_journal_read(struct test_journal *journal, const char *path);

#endif
