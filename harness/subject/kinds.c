#include "subject/kinds.h"

extern const struct subject_kind server_kind, tests_kind, pytest_kind, program_kind, workload_kind;

/* The first that claims a scenario has it. */
static const struct subject_kind *const kinds[] = {&server_kind, &tests_kind, &pytest_kind, &program_kind,
                                                   &workload_kind};

const struct subject_kind *subject_kind_of(const struct scenario *scenario)
{
    size_t at = 0;
    while (at + 1 < COUNT_OF(kinds) && !kinds[at]->claims(scenario))
        at++;
    return kinds[at];
}
