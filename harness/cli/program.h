/* program.h: makes a scenario of what follows `--`. */
#ifndef GILROY_CLI_PROGRAM_H
#define GILROY_CLI_PROGRAM_H

#include "scenario/scenario.h"

/* The words are what would follow `python`, where it could run them, and otherwise a command. `python` is the
 * option of that name, or NULL. Returns a new object, or NULL. */
struct scenario *program_scenario(const struct strings *words, const char *python, struct error *err);

#endif
