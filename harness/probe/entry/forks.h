/* forks.h: forks trials from a template, and follows the code under test into its own children. */
#ifndef GILROY_PROBE_ENTRY_FORKS_H
#define GILROY_PROBE_ENTRY_FORKS_H

#include "protocol/instructions.h"

/* These need the GIL. The first two answer the supervisor on `control`, and return in each forked trial.
 * The first begins by saying whether a fork is safe, and ends the process if not. The second also returns,
 * with false, when another test is asked for. */
void forks_offer(int control);
bool forks_serve(int control);
/* 0 once the supervisor has gone. */
int forks_await_request(int control);
/* For a template that has no other thread. The supervisor has removed its last. */
void forks_begin_new_log(void);

void forks_send(int control, enum control_type type, int value);
/* The threads that would not survive a fork, and one more if there are children; or 1 for an open device or a
 * subinterpreter. */
int forks_count_lost(void);
bool forks_has_children(void);
/* A forked child deletes them, and CPython may crash at that. */
bool forks_has_subinterpreters(void);
/* Runs in the child of every fork. */
void forks_follow(void);

#endif
