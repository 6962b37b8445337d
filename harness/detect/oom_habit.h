/* oom_habit.h: mistakes about failed allocations that come by the dozen, and are to be one finding. */
#ifndef GILROY_DETECT_OOM_HABIT_H
#define GILROY_DETECT_OOM_HABIT_H

#include "detect/detector.h"

/* Gives such a finding an alias that the others of its habit have too. */
void oom_share_if_habitual(const struct sighting *sighting);
/* Whether the process's last line says that memory ran out. */
bool oom_gives_up_aloud(const struct finding *finding);

#endif
