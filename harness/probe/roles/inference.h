/* inference.h: the threads that call step(), under each host. */
#ifndef GILROY_PROBE_ROLES_INFERENCE_H
#define GILROY_PROBE_ROLES_INFERENCE_H

/* Called with the GIL. Sets the workload up, and returns when every step is done. */
void inference_run(void);

#endif
