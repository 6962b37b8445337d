/* stray.h: notices steps that change a buffer which ctx.state or a global leads to. All of it needs the GIL.
 */
#ifndef GILROY_PROBE_AUDIT_STRAY_H
#define GILROY_PROBE_AUDIT_STRAY_H

/* After paths_walk. */
void stray_begin(void);
void stray_check(void);

#endif
