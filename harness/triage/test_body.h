/* test_body.h: allowances for a step that is a test, which was written to run once and alone. All leave any
 * other subject's findings as they are. */
#ifndef GILROY_TRIAGE_TEST_BODY_H
#define GILROY_TRIAGE_TEST_BODY_H

#include "triage/inquiry.h"

/* Once the sighting has been identified. False for a test that merely fails when it is repeated. */
bool test_body_keeps(const struct inquiry *inquiry);
/* The finding of a race that an earlier test has shown, whose function is on this sighting's stack; or NULL.
 */
struct finding *test_body_find_race(const struct inquiry *inquiry, const struct findings *findings);
/* Once any race has been named. Makes a minor finding of a failure that may be the test's own doing. */
void test_body_weigh(const struct inquiry *inquiry);
/* Most tests that fail only in threads change what they share. Unless a race was named, or the user asked for
 * such failures, this lists the test as unchecked and gives it one thread. */
bool test_body_may_be_to_blame(const struct inquiry *inquiry);

#endif
