#include "probe/base/loader.h"

#include <link.h>
#include <sys/syscall.h>

pthread_mutex_t *loader_lock;

struct span {
    char *start, *end;
};

static bool is_recursive(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE;
}

/* The walk holds another of the loader's locks, and in glibc the one that is sought lies just before it. */
static int search(UNUSED struct dl_phdr_info *info, UNUSED size_t size, void *argument)
{
    const struct span *span = argument;
    int tid = (int)syscall(SYS_gettid);
    for (char *at = span->start; at + 2 * sizeof(pthread_mutex_t) <= span->end; at += sizeof(void *)) {
        pthread_mutex_t *pair = (pthread_mutex_t *)at;
        if (pair[1].__data.__owner == tid && is_recursive(&pair[1]) && is_recursive(&pair[0]))
            loader_lock = pair;
    }
    return 1;
}

void loader_find_lock(void)
{
    char *globals = libc_lookup(RTLD_DEFAULT, "_rtld_global");
    const ElfW(Sym) *symbol = NULL;
    Dl_info info;
    if (globals && dladdr1(globals, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        dl_iterate_phdr(search, &(struct span){globals, globals + symbol->st_size});
}
