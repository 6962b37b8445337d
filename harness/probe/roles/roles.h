/* roles.h: starts and stops gilroy's own threads, under each host. Called on the main thread. */
#ifndef GILROY_PROBE_ROLES_ROLES_H
#define GILROY_PROBE_ROLES_ROLES_H

/* Without the GIL. Returns once each helper has its thread state. They then wait for the steps to begin. */
void roles_start_helpers(void);
/* With the GIL. Returns when every step is done. */
void roles_run_inference(void);
/* Without the GIL. */
void roles_stop_helpers(void);

#endif
