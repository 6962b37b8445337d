/* subprocess.h: runs another program to its end. Safe from any thread. No shell reads the arguments. */
#ifndef GILROY_UTIL_SUBPROCESS_H
#define GILROY_UTIL_SUBPROCESS_H

#include "util/text.h"

/* Only `argv` is required. Everything is borrowed. Standard input is empty. */
struct subprocess {
    const char *const *argv; /* ends with NULL; a bare name is looked up on gilroy's own PATH */
    const char *directory;
    const char *const *env; /* ends with NULL; NAME=VALUE sets a variable and NAME alone removes it */
    const char *log;        /* both outputs are appended to this file rather than captured */
    /* With either of these the program gets a process group of its own, which is ended with it. */
    double timeout;         /* in seconds */
    int (*cancelled)(void); /* polled; anything but 0 ends the program */
};

struct subprocess_result {
    int status;   /* the exit status, 128 plus the signal, or -1 where it did not start */
    bool stopped; /* by `timeout` or `cancelled` */
    char *output; /* never NULL; with a log, empty */
    char *errors; /* never NULL; with a log, the end of what this program added to it */
};

/* Returns whether it exited with 0. If not, `err` says why, with its last line of errors.
 * `result` may be NULL; otherwise it is always filled, and is the caller's to free, as with AUTO. */
bool subprocess_run(const struct subprocess *command, struct subprocess_result *result, struct error *err);
void subprocess_result_free(struct subprocess_result *result);

/* The output of a program that succeeds, without its final newlines, or NULL. The caller frees it. */
char *subprocess_output(const struct subprocess *command, struct error *err);

#endif
