/* knowledge.h: what a scenario's trials have taught so far. Pure. Zeroed to begin with. */
#ifndef GILROY_PLAN_KNOWLEDGE_H
#define GILROY_PLAN_KNOWLEDGE_H

#include "evidence/margin.h"
#include "finding/unchecked.h"
#include "plan/pace.h"
#include "plan/sharing.h"

/* The call sites of one allocator that tests have had. Each maps to the tests that failed it. */
struct swept {
    GHashTable *sites; /* or NULL */
    int64_t allocations;
};

/* What a first look at a test has shown. The third passes, but can't be taken for a step at all. */
enum standing { TEST_SKIPS, TEST_FAILS, TEST_NEEDS_PYTEST, TEST_PASSES_ONCE, TEST_PASSES };

struct knowledge {
    struct pace pace;
    struct sharing sharing;
    struct strings cases;   /* the parameters of each, as JSON, once a trial has loaded the workload */
    struct strings sources; /* the workload, and the modules and data near it that it read; likewise */
    struct strings notes;   /* for the user */
    struct unchecked_list unchecked;     /* whoever passes over a check adds to this */
    struct margins margins;              /* and whoever compares an output, to this */
    struct strings outdated_goldens;     /* each as the number of its case and its name */
    GHashTable *held_against_old;        /* the set of outputs, with their cases, that were; or NULL */
    bool audited[2];                     /* for leaks; the second with a new thread for each step */
    struct audited_payload suspected[2]; /* likewise */
    struct stops_payload stops;          /* of the search of lock orders that came nearest its end */
    struct remains_payload remains;      /* of a server's requests */
    int port;                            /* of a program that turned out to be a server, or 0 */
    struct swept swept[ALLOCATOR_COUNT];
    GHashTable
        *held; /* from a write's instruction to how many holds tests have had there; NULL outside a suite */
    enum standing standing;
    bool pytest_fails_it;
    int most_threads;    /* that the test may have; 0 until it is known */
    char **own_fixtures; /* the names of those that no other test gets; NULL until they are known */
    bool has_searched_locks;
    uint32_t excused_ways; /* which have had their note on harm that is no library's */
    bool never_fork;       /* after the import */
};
void knowledge_free(struct knowledge *knowledge);

/* For the next test, to which only the notes, the swept sites, the holds and the time for a new process
 * apply. */
void knowledge_begin_test(struct knowledge *knowledge);

void knowledge_learn(struct knowledge *knowledge, const struct trial *trial,
                     const struct trial_evidence *evidence);
void knowledge_note(struct knowledge *knowledge, const char *format, ...) PRINTF_LIKE(2);
/* Both a note and an entry in `unchecked`, for sentences that programs may be looking for among the notes. */
void knowledge_pass_over(struct knowledge *knowledge, const char *what, const char *why);
/* Lists a limit that was reached as unchecked, in the words of its row. */
void knowledge_reach(struct knowledge *knowledge, enum limit limit);

/* A workload with no cases has one, which is {}. */
size_t knowledge_case_count(const struct knowledge *knowledge);
const char *knowledge_case(const struct knowledge *knowledge, size_t number);

#endif
