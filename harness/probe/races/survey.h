/* survey.h: lists the instructions of libraries that change memory which is older than the step, where
 * another thread could run before the call ends. It also sees reference counts change without the GIL. */
#ifndef GILROY_PROBE_RACES_SURVEY_H
#define GILROY_PROBE_RACES_SURVEY_H

#include <stdbool.h>

/* After age_take_snapshot. False where it can't be done. */
bool survey_begin(void);
/* For the stepping thread, wherever the GIL may change hands. With `thorough`, all pages are watched anew. */
void survey_reach_switch(bool thorough);
/* Pages may still be protected afterwards, so the process should end. */
void survey_end(void);

#endif
