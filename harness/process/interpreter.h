/* interpreter.h: the Python under test, and what activating its environment would do. */
#ifndef GILROY_PROCESS_INTERPRETER_H
#define GILROY_PROCESS_INTERPRETER_H

#include "util/json.h"

struct interpreter {
    char *executable;
    struct strings variables; /* NAME=VALUE */
    json_t *environment;      /* versions, as in docs/results.md */
};

enum interpreter_status { INTERPRETER_USABLE, INTERPRETER_ABSENT, INTERPRETER_UNSUPPORTED };

/* `given` is an executable, a command's name or an environment's folder. */
enum interpreter_status interpreter_open(struct interpreter *interpreter, const char *given,
                                         struct error *err);
void interpreter_close(struct interpreter *interpreter);

/* Fails with the first of `required` (modules, or "gpu") that is missing. */
bool interpreter_has(const struct interpreter *interpreter, const struct strings *required,
                     const struct strings *variables, struct error *err);
bool machine_has_gpu(void);

#endif
