/* abilities.h: tries what gilroy needs of this machine and of one environment, for `gilroy doctor`. */
#ifndef GILROY_PROCESS_ABILITIES_H
#define GILROY_PROCESS_ABILITIES_H

#include "process/interpreter.h"

struct ability {
    const char *name;
    /* Says in `words` what it found; and if that is wanting, what is lost and how to mend it. */
    bool (*try)(const struct interpreter *python, GString *words);
    bool is_needed; /* for any run at all */
};

/* Ends with a zeroed row. */
extern const struct ability abilities[];

#endif
