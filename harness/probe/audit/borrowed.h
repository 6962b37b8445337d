/* borrowed.h: notices a native call that returns a reference which it does not own, or drops one, to an
 * object among its arguments, and makes up for it. Whether that ends a crash is for triage to see. */
#ifndef GILROY_PROBE_AUDIT_BORROWED_H
#define GILROY_PROBE_AUDIT_BORROWED_H

/* Needs the GIL. */
void borrowed_begin(void);

#endif
