/* mendable.c: a careless allocation, in builds that move it (MOVED), mend it (MENDED) or skip it (SKIPPED).
 */
#include <stdlib.h>

volatile int padding;

void fill(void)
{
#ifdef MOVED
    padding += 3;
#endif
#ifndef SKIPPED
    char *volatile block = malloc(100000);
#ifdef MENDED
    if (!block)
        return;
#endif
    *(volatile char *)block = 1;
    free(block);
#endif
}
