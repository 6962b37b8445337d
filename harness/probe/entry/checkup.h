/* checkup.h: tries, in a Python that is newer than the probe knows, each thing that it would take on trust.
 */
#ifndef GILROY_PROBE_ENTRY_CHECKUP_H
#define GILROY_PROBE_ENTRY_CHECKUP_H

/* Sets py.doubts. Needs the GIL, and comes before the guard and the hooks on Python's locks. */
void checkup_python(void);

#endif
