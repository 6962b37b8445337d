/* launcher.h: what the first words of a program or a command start. Pure. */
#ifndef GILROY_SCENARIO_LAUNCHER_H
#define GILROY_SCENARIO_LAUNCHER_H

#include "scenario/scenario.h"

/* By its name, as python3.12 or .venv/bin/python. */
bool launcher_is_python(const char *word);
/* How many of the words start pytest, whose own arguments follow; 0 where it is no test suite. */
size_t launcher_count_pytest(const struct scenario *scenario);

#endif
