#include "probe/base/sharing.h"

#include <limits.h>

/* One bit tells, and the running glibc is asked which. Its number would not do: 2.41 moved that of condition
 * variables, and distributions have taken the change into older releases. */
enum { UNLEARNT = -2, NO_BIT = -1 };

static bool has_bit(const void *object, int bit)
{
    return bit != NO_BIT && LOAD(((const unsigned char *)object)[bit / CHAR_BIT]) >> bit % CHAR_BIT & 1;
}

static int bit_only_in(const void *shared, const void *private, int size)
{
    for (int bit = 0; bit < size * CHAR_BIT; bit++)
        if (has_bit(shared, bit) && !has_bit(private, bit))
            return bit;
    return NO_BIT;
}

static int learn_condition(void)
{
    pthread_cond_t shared = PTHREAD_COND_INITIALIZER, private = PTHREAD_COND_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_cond_init(&shared, &attributes);
    return bit_only_in(&shared, &private, sizeof shared);
}

static int learn_semaphore(void)
{
    sem_t shared = {0}, private = {0};
    sem_init(&shared, true, 0);
    sem_init(&private, false, 0);
    return bit_only_in(&shared, &private, sizeof shared);
}

bool sharing_of_condition(const pthread_cond_t *condition)
{
    static int bit = UNLEARNT;
    if (LOAD(bit) == UNLEARNT)
        STORE(bit, learn_condition());
    return has_bit(condition, LOAD(bit));
}

bool sharing_of_semaphore(const sem_t *semaphore)
{
    static int bit = UNLEARNT;
    if (LOAD(bit) == UNLEARNT)
        STORE(bit, learn_semaphore());
    return has_bit(semaphore, LOAD(bit));
}
