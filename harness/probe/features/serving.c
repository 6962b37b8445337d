#include "probe/features/serving.h"

struct serving *serving;
uint32_t serving_answered;

void serving_open(void)
{
    int fd = probe.instructions.server ? probe_open(O_RDWR, SERVING_FILE) : -1;
    if (fd < 0)
        return;
    void *shared = libc()->mmap(NULL, sizeof *serving, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    STORE(serving, shared == MAP_FAILED ? NULL : shared);
}

void serving_after_fork(void)
{
    serving_answered = 0;
}
