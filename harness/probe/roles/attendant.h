/* attendant.h: a thread in each process of a server that answers requests, which looks for leaks. */
#ifndef GILROY_PROBE_ROLES_ATTENDANT_H
#define GILROY_PROBE_ROLES_ATTENDANT_H

/* Has one start at the first request, where the trial looks for leaks. Needs the GIL. */
void attendant_prepare(void);

#endif
