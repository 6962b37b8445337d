#include "inspect/target.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

void target_forget_threads(struct target *target)
{
    list_foreach (thread, target->threads)
        g_free(thread);
    g_free(target->threads.items);
    target->threads = (struct target_threads){0};
}

void target_close(struct target *target)
{
    if (!target)
        return;
    if (target->kind->close)
        target->kind->close(target);
    list_foreach (mapping, target->mappings) {
        g_free(mapping->path);
        g_free(mapping);
    }
    target_forget_threads(target);
    g_free(target->mappings.items);
    g_free(target->command);
    g_free(target);
}

void target_add_mapping(struct target *target, uint64_t start, uint64_t end, uint64_t offset,
                        const char *path)
{
    static const char deleted[] = " (deleted)";
    const struct mappings *earlier = &target->mappings;
    if (path[0] != '/' || end <= start || (earlier->count && start < earlier->items[earlier->count - 1]->end))
        return;
    /* What has taken its place may be the very same release. */
    size_t length = strlen(path) - (g_str_has_suffix(path, deleted) ? strlen(deleted) : 0);
    *list_add(&target->mappings, g_new(struct mapping, 1)) =
        (struct mapping){start, end, offset, g_strndup(path, length)};
}

void target_take_auxv(struct target *target, const void *bytes, size_t size)
{
    uint64_t pair[2];
    for (size_t at = 0; at + sizeof pair <= size; at += sizeof pair) {
        memcpy(pair, (const char *)bytes + at, sizeof pair);
        if (pair[0] == AT_ENTRY)
            target->entry = pair[1];
        else if (pair[0] == AT_BASE)
            target->loader = pair[1];
        else if (pair[0] == AT_SYSINFO_EHDR)
            target->vdso = pair[1];
    }
}

void target_take_flags(struct target *target, uint64_t flags)
{
    enum { FORKED_WITHOUT_EXEC = 0x40 };
    target->is_fork = flags & FORKED_WITHOUT_EXEC;
}

bool target_read(struct target *target, uint64_t address, void *bytes, size_t size)
{
    return address >= CPU_PAGE && address + size >= address &&
           target->kind->read(target, address, bytes, size);
}

uint64_t target_word(struct target *target, uint64_t address)
{
    uint64_t word;
    return target_read(target, address, &word, sizeof word) ? word : 0;
}

int32_t target_int(struct target *target, uint64_t address)
{
    int32_t number;
    return target_read(target, address, &number, sizeof number) ? number : 0;
}

size_t target_read_some(struct target *target, uint64_t address, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t piece = MIN(size - done, CPU_PAGE - (address + done) % CPU_PAGE);
        if (!target_read(target, address + done, (char *)bytes + done, piece))
            break;
        done += piece;
    }
    return done;
}

bool target_has_text(struct target *target, uint64_t address, const char *text)
{
    size_t size = strlen(text) + 1;
    g_autofree char *there = g_malloc(size);
    return target_read(target, address, there, size) && memcmp(there, text, size) == 0;
}

int target_open_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                                                           : -1;
}

int target_compare_tids(const struct target *target, int64_t left, int64_t right)
{
    uint32_t a = (uint32_t)(left - target->pid), b = (uint32_t)(right - target->pid);
    return (a > b) - (a < b);
}
