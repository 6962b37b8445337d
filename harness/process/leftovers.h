/* leftovers.h: removes what a trial's process leaves outside its folders when it is cut short. */
#ifndef GILROY_PROCESS_LEFTOVERS_H
#define GILROY_PROCESS_LEFTOVERS_H

/* For a process that gilroy started. Does nothing while one of that number lives, or for 0 and -1. */
void leftovers_remove(int pid);
/* The same, where `name` is that of a process's evidence. */
void leftovers_remove_of_file(const char *name);

#endif
