/* descriptors.h: what a process has open after its setup, which the trials that are forked from it share. */
#ifndef GILROY_PROBE_ENTRY_DESCRIPTORS_H
#define GILROY_PROBE_ENTRY_DESCRIPTORS_H

#include <stdbool.h>

struct holdings {
    bool device;    /* whose context does not survive a fork */
    bool exclusive; /* that, a port or a locked file: another process's setup may need it */
};

/* Also notes where each file stands. */
struct holdings descriptors_survey(void);
/* Puts each file back there, since a forked trial moves its template's too. */
void descriptors_rewind(void);

#endif
