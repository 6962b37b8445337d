/* host.c: a library that calls whatever it is handed, for use through ctypes. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t holding;
static char *volatile kept;

int host_call(int (*function)(void *), void *argument)
{
    return function(argument) + 1;
}

int host_read(const int *address)
{
    return *address;
}

static int stay(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)info, (void)size, (void)argument;
    sem_post(&holding);
    for (;;)
        pause();
    return 0;
}

static void *hold_loader_lock(void *argument)
{
    dl_iterate_phdr(stay, NULL);
    return argument;
}

int host_call_while_loader_is_locked(int (*function)(void *))
{
    pthread_t thread;
    sem_init(&holding, 0, 0);
    pthread_create(&thread, NULL, hold_loader_lock, NULL);
    sem_wait(&holding);
    return function(NULL) + 1;
}

void host_trust_malloc(void)
{
    kept = malloc(100000);
    kept[0] = 1;
    free(kept);
}

void host_lock_twice_without_memory(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    kept = malloc(200000);
    if (!kept)
        pthread_mutex_lock(&lock);
    free(kept);
    pthread_mutex_unlock(&lock);
}
