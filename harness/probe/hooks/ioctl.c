/* ioctl.c: opens what a driver in the kernel may write to, for a survey of writes. */
#include <stdarg.h>

#include "probe/races/races.h"
#include "probe/recording/stack.h"

/* Nothing says how much a pointer in the argument leads to, and older requests give no size at all. */
enum { GUESSED_SIZE = 16 << 10, GUESSED_HEAD = 32 };

struct request {
    void *const *words;
    size_t size;
};

static void open_pointed_to(void *argument)
{
    const struct request *request = argument;
    for (size_t i = 0; i < request->size / sizeof *request->words; i++)
        races_open_buffer(request->words[i], GUESSED_SIZE);
}

INTERPOSER int ioctl(int fd, unsigned long number, ...)
{
    va_list list;
    va_start(list, number);
    void *argument = va_arg(list, void *);
    va_end(list);
    if (races_on && argument) {
        races_open_buffer(argument, _IOC_SIZE(number) ? _IOC_SIZE(number) : GUESSED_SIZE);
        stack_protect(open_pointed_to, &(struct request){argument, MAX(_IOC_SIZE(number), GUESSED_HEAD)});
    }
    return libc()->ioctl(fd, number, argument);
}
