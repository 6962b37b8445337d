/* heir.h: lets a forked trial be over before the kernel has taken its page tables apart, which for a large
 * library takes as long as the steps did. */
#ifndef GILROY_PROBE_ENTRY_HEIR_H
#define GILROY_PROBE_ENTRY_HEIR_H

/* Just before the process exits: leaves one that shares its memory and has no open file, and only waits to be
 * killed with the rest of the trial's group. It does nothing before Linux 5.9. */
void heir_leave(void);

#endif
