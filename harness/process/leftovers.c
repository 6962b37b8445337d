#include "process/leftovers.h"

#include "evidence/log.h"
#include "process/proc.h"
#include "protocol/openmp.h"

void leftovers_remove(int pid)
{
    if (pid > 1 && !proc_is_alive(pid))
        openmp_unregister(pid);
}

void leftovers_remove_of_file(const char *name)
{
    leftovers_remove(log_pid_of_file(name));
}
