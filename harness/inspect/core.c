#include "inspect/core.h"

#include <errno.h>
#include <gelf.h>
#include <signal.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/files.h"

struct segment {
    uint64_t start, size, offset;
};

struct core {
    struct target target;
    int fd;
    GArray *segments;
    const struct mapping *open_mapping; /* the last whose file was read */
    int open_fd;
    bool has_signal_info, is_by_debugger;
};

static int compare_segments(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int locate_in_segment(const void *key, const void *item)
{
    const struct segment *segment = item;
    uint64_t address = *(const uint64_t *)key;
    return address < segment->start ? -1 : address - segment->start >= segment->size;
}

static int locate_in_mapping(const void *key, const void *item)
{
    const struct mapping *mapping = *(struct mapping *const *)item;
    uint64_t address = *(const uint64_t *)key;
    return address < mapping->start ? -1 : address >= mapping->end;
}

/* A core leaves out the pages of a file that were never written to. */
static ssize_t read_mapped_file(struct core *core, uint64_t address, void *bytes, size_t size)
{
    const struct mappings *all = &core->target.mappings;
    struct mapping **found = bsearch(&address, all->items, all->count, sizeof *all->items, locate_in_mapping);
    if (!found)
        return -1;
    if (core->open_mapping != *found) {
        descriptor_close(&core->open_fd);
        core->open_mapping = *found;
        core->open_fd = target_open_file((*found)->path);
    }
    return pread(core->open_fd, bytes, MIN(size, (*found)->end - address),
                 (off_t)((*found)->offset + (address - (*found)->start)));
}

static bool read_core(struct target *target, uint64_t address, void *bytes, size_t size)
{
    struct core *core = (struct core *)target;
    for (size_t done = 0; done < size;) {
        uint64_t at = address + done;
        const struct segment *segment =
            bsearch(&at, core->segments->data, core->segments->len, sizeof *segment, locate_in_segment);
        uint64_t inside = segment ? at - segment->start : 0;
        ssize_t got = segment
                          ? pread(core->fd, (char *)bytes + done, MIN(size - done, segment->size - inside),
                                  (off_t)(segment->offset + inside))
                          : read_mapped_file(core, at, (char *)bytes + done, size - done);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static bool hold_core(struct target *target G_GNUC_UNUSED, void (*reader)(void *), void *context,
                      struct refusal *refusal G_GNUC_UNUSED)
{
    reader(context);
    return true;
}

static void close_core(struct target *target)
{
    struct core *core = (struct core *)target;
    descriptor_close(&core->fd);
    descriptor_close(&core->open_fd);
    g_array_unref(core->segments);
}

static void take_thread(struct target *target, const char *bytes, size_t size)
{
    struct elf_prstatus status;
    uint64_t words[CPU_KERNEL_WORDS] = {0};
    if (size != sizeof status)
        return;
    memcpy(&status, bytes, size);
    memcpy(words, status.pr_reg, MIN(sizeof words, sizeof status.pr_reg));
    if (status.pr_pid <= 0)
        return;
    if (!target->threads.count)
        target->signal.number = status.pr_cursig;
    *list_add(&target->threads, g_new(struct target_thread, 1)) =
        (struct target_thread){status.pr_pid, status.pr_pid, .cpu = cpu_from_kernel(words)};
}

static int compare_threads(const void *left, const void *right, void *target)
{
    return target_compare_tids(target, (*(struct target_thread *const *)left)->tid,
                               (*(struct target_thread *const *)right)->tid);
}

static void take_process(struct target *target, const char *bytes, size_t size)
{
    struct elf_prpsinfo info;
    if (size != sizeof info || target->command)
        return;
    memcpy(&info, bytes, size);
    target->pid = info.pr_pid;
    target->command = g_strchomp(g_strndup(info.pr_psargs, sizeof info.pr_psargs));
    target_take_flags(target, info.pr_flag);
}

static void take_signal(struct core *core, const char *bytes, size_t size)
{
    siginfo_t info;
    if (size != sizeof info || core->has_signal_info)
        return;
    memcpy(&info, bytes, size);
    core->has_signal_info = true;
    core->target.signal =
        (struct target_signal){info.si_signo, info.si_code, info.si_code <= 0 ? info.si_pid : 0,
                               info.si_code > 0 ? (uintptr_t)info.si_addr : 0};
}

/* A count and the unit of the offsets, then three words for each file, then their paths. */
static void take_files(struct target *target, const char *bytes, size_t size)
{
    uint64_t head[2], entry[3];
    if (size < sizeof head)
        return;
    memcpy(head, bytes, sizeof head);
    if (head[0] > (size - sizeof head) / sizeof entry)
        return;
    const char *path = bytes + sizeof head + head[0] * sizeof entry, *end = bytes + size;
    for (uint64_t i = 0; i < head[0] && memchr(path, '\0', (size_t)(end - path)); i++) {
        memcpy(entry, bytes + sizeof head + i * sizeof entry, sizeof entry);
        target_add_mapping(target, entry[0], entry[1], entry[2] * head[1], path);
        path += strlen(path) + 1;
    }
}

static void take_notes(struct core *core, Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name_at, at;
    for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name_at, &at));) {
        const char *name = (const char *)notes->d_buf + name_at, *bytes = (const char *)notes->d_buf + at;
        core->is_by_debugger |= note.n_namesz == sizeof "GDB" && memcmp(name, "GDB", sizeof "GDB") == 0;
        if (note.n_namesz != sizeof "CORE" || memcmp(name, "CORE", sizeof "CORE") != 0)
            continue;
        if (note.n_type == NT_PRSTATUS)
            take_thread(&core->target, bytes, note.n_descsz);
        else if (note.n_type == NT_PRPSINFO)
            take_process(&core->target, bytes, note.n_descsz);
        else if (note.n_type == NT_SIGINFO)
            take_signal(core, bytes, note.n_descsz);
        else if (note.n_type == NT_FILE)
            take_files(&core->target, bytes, note.n_descsz);
        else if (note.n_type == NT_AUXV)
            target_take_auxv(&core->target, bytes, note.n_descsz);
    }
}

/* Returns the size that the file should have. */
static uint64_t take_segments(struct core *core, Elf *elf, const GElf_Ehdr *header, uint64_t file_size)
{
    size_t count = 0;
    uint64_t needed = header->e_phoff + header->e_phnum * sizeof(GElf_Phdr);
    GElf_Phdr part;
    if (needed > file_size || elf_getphdrnum(elf, &count) != 0)
        return needed;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &part); i++) {
        uint64_t end = part.p_offset + MIN(part.p_filesz, UINT64_MAX - part.p_offset);
        needed = part.p_filesz ? MAX(needed, end) : needed;
        if (part.p_type == PT_LOAD && part.p_filesz)
            g_array_append_vals(core->segments, &(struct segment){part.p_vaddr, part.p_filesz, part.p_offset},
                                1);
        if (part.p_type == PT_NOTE && end <= file_size && !core->target.threads.count)
            take_notes(core, elf_getdata_rawchunk(elf, (int64_t)part.p_offset, part.p_filesz, ELF_T_NHDR));
    }
    g_array_sort(core->segments, compare_segments);
    return needed;
}

static bool take_contents(struct core *core, Elf *elf, const char *path, struct refusal *refusal)
{
    GElf_Ehdr header;
    struct stat info;
    if (!elf || !gelf_getehdr(elf, &header) || header.e_type != ET_CORE || fstat(core->fd, &info) != 0)
        return refuse_input(refusal, "%s is not a core file. If it is a compressed one, unpack it first",
                            path);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || !cpu_made_core(header.e_machine))
        return error_set(refusal->err, "%s is not from x86-64, the only processor that inspect knows", path);
    uint64_t size = (uint64_t)info.st_size, needed = take_segments(core, elf, &header, size);
    if (needed > size)
        return refuse_input(refusal,
                            "%s is truncated: it has %" PRIu64 " of at least %" PRIu64
                            " bytes. Check `ulimit -c` and the free space where it was written",
                            path, size, needed);
    if (!core->target.threads.count || !core->target.mappings.count || !core->segments->len)
        return refuse_input(refusal, "%s is damaged: it lacks its threads, its memory or its list of files",
                            path);
    return true;
}

struct target *core_open(const char *path, struct refusal *refusal)
{
    static const struct target_kind kind = {.read = read_core, .hold = hold_core, .close = close_core};
    errno = 0;
    int fd = target_open_file(path);
    if (fd < 0) {
        refusal->is_bad_input = errno != EACCES;
        if (errno)
            error_errno(refusal->err, "%s", path);
        else
            error_set(refusal->err, "%s is not a core file", path);
        return NULL;
    }
    struct core *core = g_new(struct core, 1);
    *core =
        (struct core){{.kind = &kind}, fd, g_array_new(false, false, sizeof(struct segment)), .open_fd = -1};
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool is_sound = take_contents(core, elf, path, refusal);
    elf_end(elf);
    if (!is_sound) {
        target_close(&core->target);
        return NULL;
    }
    /* The first is the one that met the signal. The order of the rest depends on who wrote the core. */
    struct target_threads *threads = &core->target.threads;
    if (threads->count)
        qsort_r(threads->items + 1, threads->count - 1, sizeof *threads->items, compare_threads,
                &core->target);
    /* That is a breakpoint. */
    if (core->is_by_debugger && core->target.signal.number == SIGTRAP)
        core->target.signal.number = 0;
    /* A debugger outside a container gives the numbers that it sees. */
    list_foreach (thread, core->target.threads) {
        int own = target_int(&core->target, thread->cpu.handle + CPU_HANDLE_TO_TID);
        thread->own_tid = own > 0 ? own : thread->tid;
    }
    return &core->target;
}
