/* forks.h: forks trials from a template, and follows the code under test into its own children. */
#ifndef GILROY_PROBE_ENTRY_FORKS_H
#define GILROY_PROBE_ENTRY_FORKS_H

/* Needs the GIL. Answers the supervisor on `control`, and returns in each forked trial. */
void forks_serve(int control);
/* Runs in the child of every fork. */
void forks_follow(void);

#endif
