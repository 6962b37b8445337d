/* target.h: what is inspected, be it a live process or a core: its memory, mappings and threads. Nothing that
 * comes from it is trusted. A target owns what it points to. */
#ifndef GILROY_INSPECT_TARGET_H
#define GILROY_INSPECT_TARGET_H

#include "inspect/cpu.h"
#include "util/text.h"

/* Why there is no inspection. */
struct refusal {
    struct error *err;
    bool is_bad_input; /* else gilroy could not look */
};
#define refuse_input(refusal, ...) ((refusal)->is_bad_input = true, error_set((refusal)->err, __VA_ARGS__))

/* Of a file. */
struct mapping {
    uint64_t start, end, offset;
    char *path;
};

struct target_thread {
    int tid;
    int own_tid; /* as its locks record it, which in a container is another number */
    char name[MAX_THREAD_NAME + 1];
    struct cpu_state cpu;
};

/* That with which a core was made. It came to the first thread. */
struct target_signal {
    int number, code, sender;
    uint64_t address;
};

struct target {
    const struct target_kind *kind;
    int pid;
    char *command;
    uint64_t entry, loader, vdso; /* addresses, or 0 */
    bool is_fork;                 /* and has not called exec since */
    bool is_stopped;
    uint64_t caught_signals; /* with signal 1 lowest; a core does not say */
    struct target_signal signal;
    LIST_TYPE(mappings, struct mapping *) mappings; /* in order of address */
    LIST_TYPE(target_threads, struct target_thread *) threads;
};

struct target_kind {
    bool is_live;
    /* All of the bytes, or none. */
    bool (*read)(struct target *target, uint64_t address, void *bytes, size_t size);
    /* Brings `threads` up to date, and calls `reader` while they stand still. */
    bool (*hold)(struct target *target, void (*reader)(void *), void *context, struct refusal *refusal);
    /* Adds other paths by which a mapping's file may be reached. May be NULL. */
    void (*add_paths)(const struct target *target, const struct mapping *mapping, struct strings *paths);
    void (*close)(struct target *target); /* may be NULL */
};

/* Takes NULL. */
void target_close(struct target *target);
void target_forget_threads(struct target *target);

/* For those who open one. */
/* The order of threads. The main one comes first, and numbers that have gone round last. */
int target_compare_tids(const struct target *target, int64_t left, int64_t right);
void target_add_mapping(struct target *target, uint64_t start, uint64_t end, uint64_t offset,
                        const char *path);
void target_take_auxv(struct target *target, const void *bytes, size_t size);
/* Given the kernel's flags for the process. */
void target_take_flags(struct target *target, uint64_t flags);

bool target_read(struct target *target, uint64_t address, void *bytes, size_t size);
/* Both give 0 where the memory can't be read. */
uint64_t target_word(struct target *target, uint64_t address);
int32_t target_int(struct target *target, uint64_t address);
/* As many of `size` bytes as can be read, from the first on. Returns that number. */
size_t target_read_some(struct target *target, uint64_t address, void *bytes, size_t size);
/* Whether this string and its NUL are there. */
bool target_has_text(struct target *target, uint64_t address, const char *text);

/* -1 for all but a regular file, which is not even opened: a target can name any path. */
int target_open_file(const char *path);

#endif
