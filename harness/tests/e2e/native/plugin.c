/* plugin.c: a library to load and unload. Copies differ in NAME alone, so that one takes another's place. */
#include <stdlib.h>

#define JOIN(name, job) name##_##job
#define NAMED(name, job) JOIN(name, job)

int table[4] = {1, 2, 3, 4};
static int *volatile nowhere;

int NAMED(NAME, work)(void)
{
    return table[0];
}

void NAMED(NAME, crash)(void)
{
    *nowhere = 1;
}

char *NAMED(NAME, make)(void)
{
    char *block = malloc(16);
    block[0] = 1;
    return block;
}

void NAMED(NAME, overrun)(char *block)
{
    block[16] = 1;
}

int NAMED(NAME, call)(int (*callback)(void))
{
    return callback() + 1;
}

__attribute__((constructor)) static void NAMED(NAME, start)(void)
{
    if (getenv("CRASH_WHILE_LOADING"))
        *nowhere = 2;
}
