/* alibis.h: drops each drift of a count that the object's holders account for. Needs the GIL, and self.busy.
 */
#ifndef GILROY_PROBE_AUDIT_ALIBIS_H
#define GILROY_PROBE_AUDIT_ALIBIS_H

/* In this order: after the early quarters, before the late ones, and after those. */
void alibis_begin(void);
void alibis_note_holders(void);
void alibis_judge(void);

#endif
