#include "probe/recording/modules.h"

#include <sys/auxv.h>
#include <sys/param.h>

#include "probe/base/python.h"
#include "probe/base/symbols.h"
#include "protocol/modules.h"
#include "util/seeds.h"

/* No program is given an address that needs more bits, unless it asks for one. */
enum { ADDRESS_BITS = 48 };

/* Entries are only added, and by any number of writers, since a signal handler can wait for none. */
static struct module modules[MAX_MODULES];
static uint32_t module_count;
static char names[MAX_MODULES * 2 * PATH_MAX]; /* room for the longest; only what is used takes memory */
static size_t names_used;

/* Each walk of the loader's list stamps what it meets. What the last whole one missed has been unloaded. */
static uint64_t walks_begun, last_whole_walk;
static unsigned long long changes_seen;

struct walk {
    uint64_t number;
    uint32_t next; /* the loader keeps its order, so this entry is the likeliest */
    unsigned long long changes;
};

static bool holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end && address - module->hole >= module->hole_size;
}

static enum module_kind classify(const struct module *module)
{
    if (holds(module, (uintptr_t)modules_refresh))
        return MODULE_PROBE;
    if (holds(module, (uintptr_t)py.PyEval_SaveThread) ||
        (!probe.is_embedded && holds(module, getauxval(AT_ENTRY))))
        return MODULE_INTERPRETER;
    if (module->base == getauxval(AT_BASE))
        return MODULE_LOADER;
    return module_name_is_system(module->name) ? MODULE_SYSTEM : MODULE_LIBRARY;
}

static uint32_t count_entries(void)
{
    uint32_t count = LOAD(module_count);
    return MIN(count, MAX_MODULES);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the swap writes to it. */
static void advance(uint64_t *stamp, uint64_t number)
{
    for (uint64_t old; (old = LOAD(*stamp)) < number;)
        if (SWAP_IF(*stamp, old, number))
            return;
}

static bool keep_path(struct module *module, const char *given)
{
    char start[PATH_MAX] = "";
    if (!given[0] && readlink("/proc/self/exe", start, sizeof start - 1) < 0)
        start[0] = '\0';
    if (given[0] != '/' && strchr(given, '/') && getcwd(start, sizeof start - 1))
        start[strlen(start)] = '/';
    size_t length = strnlen(given, PATH_MAX), size = strlen(start) + length + 1, end = ADD(names_used, size);
    if (!probe_within(end, sizeof names, LIMIT_MODULES))
        return false;
    char *path = names + end - size;
    module->path = path;
    module->given = memcpy(stpcpy(path, start), given, length);
    module->name = basename(path);
    return true;
}

static struct module measure(const struct dl_phdr_info *info)
{
    struct module module = {.base = info->dlpi_addr,
                            .start = UINTPTR_MAX,
                            .parts = info->dlpi_phdr,
                            .part_count = info->dlpi_phnum};
    for (const ElfW(Phdr) *part = module.parts; part < module.parts + module.part_count; part++) {
        uintptr_t start = module.base + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type == PT_DYNAMIC)
            module.dynamic = start;
        if (part->p_type == PT_LOAD) {
            if (module.end && start > module.end + module.hole_size && module.base == getauxval(AT_BASE)) {
                module.hole = module.end;
                module.hole_size = start - module.end;
            }
            module.start = MIN(module.start, start);
            module.end = MAX(module.end, end);
        }
    }
    return module;
}

/* A file that comes back to the same place gets its old entry, so that reloading can't fill the table. */
static bool stamp_known(struct walk *walk, uintptr_t dynamic, const char *given)
{
    for (uint32_t tried = 0, count = count_entries(); tried < count; tried++) {
        struct module *module = &modules[(walk->next + tried) % count];
        if (LOAD(module->stamp) && module->dynamic == dynamic && strcmp(module->given, given) == 0) {
            advance(&module->stamp, walk->number);
            walk->next = module->index + 1;
            return true;
        }
    }
    return false;
}

static void add(const struct walk *walk, struct module module, const char *given)
{
    if (!probe_within(count_entries() + 1, MAX_MODULES, LIMIT_MODULES) || !keep_path(&module, given))
        return;
    module.index = ADD(module_count, 1) - 1;
    if (!probe_within(module.index + 1, MAX_MODULES, LIMIT_MODULES))
        return;
    module.name_hash = hash_text(0, module.name);
    module.kind = classify(&module);
    modules[module.index] = module;
    STORE(modules[module.index].stamp, walk->number);
}

static int visit_locked(struct dl_phdr_info *info, UNUSED size_t size, void *argument)
{
    struct walk *walk = argument;
    if (!walk->number) {
        walk->changes = info->dlpi_adds + info->dlpi_subs;
        if (walk->changes == LOAD(changes_seen))
            return 1;
        walk->number = ADD(walks_begun, 1);
    }
    struct module module = measure(info);
    if (!stamp_known(walk, module.dynamic, info->dlpi_name))
        add(walk, module, info->dlpi_name);
    return 0;
}

void modules_refresh(void)
{
    struct walk walk = {0};
    if (self.in_handler)
        return;
    dl_iterate_phdr(visit_locked, &walk);
    advance(&last_whole_walk, walk.number);
    STORE(changes_seen, walk.changes);
}

static void add_host_range(uintptr_t start, uintptr_t end)
{
    const struct module *whole = modules_find_loaded((uintptr_t)py.PyEval_SaveThread);
    if (!probe_within(count_entries() + 1, MAX_MODULES, LIMIT_MODULES))
        return;
    uint32_t index = ADD(module_count, 1) - 1;
    modules[index] = (struct module){whole->base,
                                     start,
                                     end,
                                     .path = whole->path,
                                     .name = whole->name,
                                     .given = whole->given,
                                     .name_hash = whole->name_hash,
                                     .kind = MODULE_LIBRARY,
                                     .index = index};
    /* No walk meets it, and the file is never unloaded. */
    STORE(modules[index].stamp, UINT64_MAX);
}

void modules_split_host(void)
{
    const struct module *whole = modules_next(NULL);
    while (whole && !holds(whole, (uintptr_t)py.PyEval_SaveThread))
        whole = modules_next(whole);
    if (!whole || strncmp(whole->name, "libpython", strlen("libpython")) == 0)
        return;
    modules[whole->index].is_split = true;
    struct symbols symbols = symbols_open((uintptr_t)py.PyEval_SaveThread);
    symbols_each_host_range(&symbols, add_host_range);
    symbols_close(&symbols);
}

/* This is the list that debuggers read. A library's first page holds its headers. */
void modules_refresh_unlocked(UNUSED void *argument)
{
    struct walk walk = {.number = ADD(walks_begun, 1)};
    const struct link_map *map = _r_debug.r_map;
    for (size_t met = 0; map && met < MAX_MODULES; map = map->l_next, met++) {
        const ElfW(Ehdr) *file = (const void *)map->l_addr;
        if (stamp_known(&walk, (uintptr_t)map->l_ld, map->l_name) || !file ||
            memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
            continue;
        struct dl_phdr_info info = {.dlpi_addr = map->l_addr,
                                    .dlpi_phdr = (const void *)(map->l_addr + file->e_phoff),
                                    .dlpi_phnum = file->e_phnum};
        add(&walk, measure(&info), map->l_name);
    }
    if (!map)
        advance(&last_whole_walk, walk.number);
}

static bool is_loaded(const struct module *module)
{
    uint64_t whole = LOAD(last_whole_walk), stamp = LOAD(module->stamp);
    return stamp && stamp >= whole;
}

const struct module *modules_find_loaded(uintptr_t address)
{
    /* The last answer for each stretch of addresses, since stacks keep to a few files among hundreds. */
    static const struct module *hints[1024];
    const struct module **hint = &hints[(address >> 14) % COUNT_OF(hints)], *known = LOAD(*hint);
    if (known && holds(known, address) && is_loaded(known) && !known->is_split)
        return known;
    for (uint32_t i = count_entries(); i-- > 0;) {
        if (holds(&modules[i], address) && is_loaded(&modules[i])) {
            STORE(*hint, &modules[i]);
            return &modules[i];
        }
    }
    return NULL;
}

const struct module *modules_find(uintptr_t address)
{
    const struct module *module = modules_find_loaded(address);
    if (module)
        return module;
    modules_refresh();
    return modules_find_loaded(address);
}

enum module_kind modules_kind_at(uintptr_t address)
{
    const struct module *module = modules_find(address);
    return module ? module->kind : MODULE_LIBRARY;
}

const struct module *modules_next(const struct module *previous)
{
    for (uint32_t i = previous ? previous->index + 1 : 0; i < count_entries(); i++)
        if (is_loaded(&modules[i]))
            return &modules[i];
    return NULL;
}

bool modules_has_code(const struct module *module, uintptr_t offset, size_t size)
{
    for (const ElfW(Phdr) *part = module->parts; part < module->parts + module->part_count; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X && size <= part->p_memsz &&
            offset - part->p_vaddr <= part->p_memsz - size)
            return true;
    return false;
}

const struct module *modules_find_unloaded(uintptr_t address)
{
    const struct module *last = NULL;
    for (uint32_t i = count_entries(); i-- > 0;)
        if (LOAD(modules[i].stamp) > (last ? last->stamp : 0) && holds(&modules[i], address))
            last = &modules[i];
    return last && !is_loaded(last) ? last : NULL;
}

uintptr_t modules_pin(uintptr_t address)
{
    const struct module *module = address >> ADDRESS_BITS ? NULL : modules_find(address);
    return module ? address | (uintptr_t)(module->index + 1) << ADDRESS_BITS : address;
}

const struct module *modules_unpin(uintptr_t *address)
{
    uintptr_t index = (*address >> ADDRESS_BITS) - 1, plain = *address & (((uintptr_t)1 << ADDRESS_BITS) - 1);
    if (index >= count_entries() || !holds(&modules[index], plain))
        return modules_find(*address);
    *address = plain;
    return &modules[index];
}

INTERPOSER int dlclose(void *handle)
{
    if (!probe.state)
        return libc()->dlclose(handle);
    /* The library may not have been met yet. */
    modules_refresh();
    int status = libc()->dlclose(handle);
    modules_refresh();
    return status;
}

/* The linker sends the probe's own calls here. Before glibc 2.35 its unwinder makes one for each frame. */
int __real_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument);
int __wrap_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument);
int __wrap_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    if (!self.in_handler)
        return __real_dl_iterate_phdr(visit, argument);
    int result = 0;
    for (const struct module *module = modules; !result && module < modules + count_entries(); module++) {
        if (!is_loaded(module))
            continue;
        struct dl_phdr_info info = {.dlpi_addr = module->base,
                                    .dlpi_name = module->given,
                                    .dlpi_phdr = module->parts,
                                    .dlpi_phnum = module->part_count};
        /* Without the counts, the unwinder leaves alone its cache, which only the lock guards. */
        result = visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), argument);
    }
    return result;
}
