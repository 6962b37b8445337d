/* keeper.h: the process between the supervisor and a trial, which sees to it that nothing outlives either.
 * It is gilroy's own executable, run with a hidden command. */
#ifndef GILROY_PROCESS_KEEPER_H
#define GILROY_PROCESS_KEEPER_H

#include <stdbool.h>

/* A keeper reports on this socket, and ends the whole tree beneath it when the supervisor's end closes. */
enum { KEEPER_DESCRIPTOR = 4, JANITOR_DESCRIPTOR = 5 };

/* The trial's variables travel with this prefix, so that they don't act on the keeper itself. */
#define KEEPER_PREFIX "GILROY_SET_"

/* Each returns an exit status. A `debugger` keeps the terminal and the variables, and then starts the trial
 * through keeper_exec. */
int keeper_keep(char **argv, bool debugger);
int keeper_exec(char **argv);
/* Removes the folders once the supervisor and all its keepers have closed standard input's other end. */
int keeper_clean_up(char **folders);

#endif
