/* test_body.h: allowances for a step that is a test, which was written to run once and alone. All leave any
 * other subject's findings as they are. */
#ifndef GILROY_TRIAGE_TEST_BODY_H
#define GILROY_TRIAGE_TEST_BODY_H

#include "triage/inquiry.h"

/* Once the sighting has been identified. False for a test that merely fails, or keeps what it opens, when it
 * is repeated. */
bool test_body_keeps(const struct inquiry *inquiry);
/* The finding of a race that an earlier test has shown, whose function is on this sighting's stack; or NULL.
 */
struct finding *test_body_find_race(const struct inquiry *inquiry, const struct findings *findings);
/* Once any race has been named. Harm that may be the test's own doing makes a minor finding at most. Where
 * the threads were only the plan's idea it may make none: this then returns false, lists the test as
 * unchecked, and gives it one thread. */
bool test_body_weigh(const struct inquiry *inquiry);

#endif
