/* interpreter.h: the Python under test, and what activating its environment would do. */
#ifndef GILROY_PROCESS_INTERPRETER_H
#define GILROY_PROCESS_INTERPRETER_H

#include "results/result.h"

struct interpreter {
    char *executable;
    struct strings variables;        /* NAME=VALUE */
    struct environment *environment; /* subject_open adds the machine */
};
void interpreter_free(struct interpreter *interpreter);
struct interpreter interpreter_copy(const struct interpreter *interpreter);

enum interpreter_status { INTERPRETER_USABLE, INTERPRETER_ABSENT, INTERPRETER_UNSUPPORTED };

/* `given` is an executable, a command's name or an environment's folder. */
enum interpreter_status interpreter_open(struct interpreter *interpreter, const char *given,
                                         struct error *err);

/* For a command, whose Python says what it is only once it runs. The texts are those of a RECORD_PYTHON.
 * Fails for a version that is not supported. */
bool interpreter_learn(struct interpreter *interpreter, const char *version, const char *executable,
                       const char *path, struct error *err);

/* VERDICT_PASS; or skipped, with the first of `required` that is missing: a module, "gpu", or a call that is
 * to give a true value. Broken where that could not be found out. */
enum verdict interpreter_has(const struct interpreter *interpreter, const struct strings *required,
                             char **variables, struct error *err);

#endif
