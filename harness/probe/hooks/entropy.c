/* entropy.c: opens the buffer that the kernel is to fill with random bytes, for a survey of writes. Each
 * unseeded generator asks for some. */
#include <stdarg.h>
#include <sys/syscall.h>

#include "probe/races/races.h"

INTERPOSER ssize_t getrandom(void *data, size_t size, unsigned flags)
{
    races_open_buffer(data, size);
    return libc()->getrandom(data, size, flags);
}

/* A Python that was built for an older C library asks in this way. */
INTERPOSER long syscall(long number, ...)
{
    enum { ARGUMENTS = 6 };
    long given[ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < ARGUMENTS; i++)
        given[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_getrandom)
        races_open_buffer((void *)given[0], (size_t)given[1]);
    return libc()->syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
