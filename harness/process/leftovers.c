#include "process/leftovers.h"

#include "process/proc.h"
#include "protocol/instructions.h"
#include "protocol/openmp.h"
#include "protocol/state.h"

void leftovers_remove(int pid)
{
    if (pid > 1 && !proc_is_alive(pid))
        openmp_unregister(pid);
}

void leftovers_remove_of_file(const char *name)
{
    if (text_starts_with_any(name, WORDS(ROOT_PREFIX, CHILD_PREFIX)))
        leftovers_remove((int)strtol(strchr(name, '-') + 1, NULL, 10));
}
