/* An application that embeds Python, as far as a test needs one: a native thread that calls back. */
#include <pthread.h>
#include <stdlib.h>

enum { LARGEST_THREAD_STATE = 2048, SIZE_STEP = 16, SIZES = LARGEST_THREAD_STATE / SIZE_STEP, CALLS = 3 };

static void (*callback)(int call);

static void *call_repeatedly(void *unused)
{
    /* Takes whatever a call freed last, so that the next thread state gets a new address. */
    static void *volatile taken[CALLS][SIZES];
    for (int call = 0; call < CALLS; call++) {
        callback(call);
        for (size_t i = 0; i < SIZES; i++)
            taken[call][i] = malloc((i + 1) * SIZE_STEP);
    }
    for (int call = 0; call < CALLS; call++)
        for (size_t i = 0; i < SIZES; i++)
            free(taken[call][i]);
    return unused;
}

__attribute__((visibility("default"))) int host_run(void (*function)(int call))
{
    pthread_t thread;
    callback = function;
    int code = pthread_create(&thread, NULL, call_repeatedly, NULL);
    return code ? code : pthread_join(thread, NULL);
}
