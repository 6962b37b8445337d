/* oom_in_test.h: what a failed allocation did to a test, which was not written to expect one. */
#ifndef GILROY_DETECT_OOM_IN_TEST_H
#define GILROY_DETECT_OOM_IN_TEST_H

#include "detect/detector.h"

/* Sets the sighting's harm. What a rightly reported failure would explain counts as a clean exception. */
void oom_judge_as_test(struct sighting *sighting, const struct event *fault);

#endif
