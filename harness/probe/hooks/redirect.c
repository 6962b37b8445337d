#include "probe/hooks/redirect.h"

#include "probe/base/cpu.h"
#include "probe/base/python.h"
#include "probe/hooks/device.h"
#include "probe/hooks/native_locks.h"
#include "probe/hooks/signals.h"
#include "probe/hooks/thread_states.h"
#include "probe/recording/modules.h"

static bool started;
static unsigned long long loads_patched;

struct image {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
    uintptr_t protected_start, protected_end;
    void *handle; /* while it is being patched */
};

/* Also finds the real function. */
static void *find_hook(const struct hook *hooks, const char *name)
{
    for (const struct hook *hook = hooks; hook->name; hook++) {
        if (strcmp(hook->name, name) != 0)
            continue;
        if (!*hook->real)
            *hook->real = python_symbol(hook->real_name ? hook->real_name : name);
        return *hook->real ? hook->function : NULL;
    }
    return NULL;
}

static uintptr_t dynamic_value(const struct image *image, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = image->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has made these absolute, unless the section is read-only. */
static const void *dynamic_address(const struct image *image, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(image, tag);
    return (const void *)(value && value < image->base ? value + image->base : value);
}

static void set_entry(const struct image *image, void **entry, void *function)
{
    size_t page_size = (size_t)getpagesize();
    uintptr_t page = (uintptr_t)entry & ~(page_size - 1);
    bool read_only = (uintptr_t)entry >= image->protected_start && page + page_size <= image->protected_end;
    if (*entry == function || (read_only && !libc_protect_page(page, PROT_READ | PROT_WRITE)))
        return;
    /* The page stays writable: another thread may be patching it too. */
    STORE(*entry, function);
}

/* The library's C++ runtime may be hidden from the rest of the process. */
static void *find_guard_hook(const struct image *image, const char *name)
{
    for (const struct hook *hook = guard_hooks; hook->name; hook++) {
        if (strcmp(hook->name, name) != 0)
            continue;
        void *real = libc_lookup(RTLD_DEFAULT, name);
        real = real ? real : libc_lookup(image->handle, name);
        if (!*hook->real)
            *hook->real = real;
        return real && real == *hook->real ? hook->function : NULL;
    }
    return NULL;
}

/* The last is the guard's. */
static const struct hook *const python_hooks[] = {thread_state_hooks, lock_hooks, signal_hooks, api_hooks};

static size_t count_python_tables(void)
{
    return COUNT_OF(python_hooks) - !probe.instructions.guard;
}

void redirect_each_python_hook(void (*visit)(const char *name, void *hook))
{
    for (size_t i = 0; i < count_python_tables(); i++)
        for (const struct hook *hook = python_hooks[i]; hook->name; hook++)
            if (find_hook(hook, hook->name))
                visit(hook->name, hook->function);
}

static void *hook_for(const struct image *image, const char *name)
{
    if (name[0] == '_' && name[1] == '_')
        return find_guard_hook(image, name);
    if (name[name[0] == '_'] != 'P')
        return device_hook_for(name, NULL);
    void *hook = NULL;
    for (size_t i = 0; !hook && i < count_python_tables(); i++)
        hook = find_hook(python_hooks[i], name);
    return hook;
}

static void patch_table(const struct image *image, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag, size_t skip)
{
    const ElfW(Rela) *table = dynamic_address(image, table_tag);
    const ElfW(Sym) *symbols = dynamic_address(image, DT_SYMTAB);
    const char *names = dynamic_address(image, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(image, size_tag) / sizeof *table : 0;
    for (size_t i = skip; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        unsigned type = ELF64_R_TYPE(table[i].r_info);
        /* With a value, an executable's own entry is the function's address for all, the hook included. */
        if ((type != CPU_JUMP_SLOT && type != CPU_GLOB_DAT) || symbol->st_shndx != SHN_UNDEF ||
            symbol->st_value)
            continue;
        void *hook = hook_for(image, names + symbol->st_name);
        if (hook)
            set_entry(image, (void **)(image->base + table[i].r_offset), hook);
    }
}

struct listing {
    struct listed {
        struct image image;
        char path[MAX_LIBRARY_PATH];
    } * fresh;
    size_t count;
    unsigned long long loads, unloads;
};

static const ElfW(Dyn) * patched[MAX_MODULES];
static uint32_t patched_count;
static unsigned long long unloads_patched;

static bool is_patched(const struct image *image)
{
    for (uint32_t i = 0; i < LOAD(patched_count) && i < MAX_MODULES; i++)
        if (patched[i] == image->dynamic)
            return true;
    return false;
}

static int list_library(struct dl_phdr_info *info, UNUSED size_t size, void *argument)
{
    struct listing *listing = argument;
    listing->loads = info->dlpi_adds;
    listing->unloads = info->dlpi_subs;
    if (listing->loads == loads_patched || !probe_within(listing->count + 1, MAX_MODULES, LIMIT_MODULES))
        return 1;
    struct image image = {.base = info->dlpi_addr};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        if (part->p_type == PT_DYNAMIC)
            image.dynamic = (const void *)(image.base + part->p_vaddr);
        if (part->p_type == PT_GNU_RELRO) {
            image.protected_start = image.base + part->p_vaddr;
            image.protected_end = image.protected_start + part->p_memsz;
        }
    }
    /* After an unloading, a new library may sit where a patched one was. */
    if (!image.dynamic || (listing->unloads == unloads_patched && is_patched(&image)) ||
        !probe_within(strlen(info->dlpi_name) + 1, MAX_LIBRARY_PATH, LIMIT_LIBRARY_PATH))
        return 0;
    if (!listing->fresh &&
        !(listing->fresh = libc_map(MAX_MODULES * sizeof *listing->fresh, PROT_READ | PROT_WRITE)))
        return 1;
    listing->fresh[listing->count].image = image;
    memcpy(listing->fresh[listing->count++].path, info->dlpi_name, strlen(info->dlpi_name));
    return 0;
}

static void patch_library(struct listed *library)
{
    struct image *image = &library->image;
    bool is_library = modules_kind_at((uintptr_t)image->dynamic) == MODULE_LIBRARY;
    /* Opening it waits for a loading in progress, which would undo the patch, and keeps it loaded. */
    void *handle = image->handle = is_library ? dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    struct link_map *map = NULL;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_ld == image->dynamic) {
        patch_table(image, DT_JMPREL, DT_PLTRELSZ, 0);
        patch_table(image, DT_RELA, DT_RELASZ, dynamic_value(image, DT_RELACOUNT));
    }
    if (handle)
        dlclose(handle);
    if (!is_patched(image) && LOAD(patched_count) < MAX_MODULES)
        patched[(ADD(patched_count, 1) - 1) % MAX_MODULES] = image->dynamic;
}

static void patch_new_libraries(void)
{
    int saved = errno;
    struct listing listing = {0};
    self.busy++;
    modules_refresh();
    dl_iterate_phdr(list_library, &listing);
    for (size_t i = 0; i < listing.count; i++)
        patch_library(&listing.fresh[i]);
    if (listing.fresh)
        libc()->munmap(listing.fresh, MAX_MODULES * sizeof *listing.fresh);
    loads_patched = listing.loads;
    unloads_patched = listing.unloads;
    self.busy--;
    errno = saved;
}

void redirect_start(void)
{
    started = true;
    patch_new_libraries();
}

static void *look_up_in_driver(void *handle, const char *name)
{
    void *(*lookup)(void *, const char *) = libc_dlsym_address();
    void *real = lookup(handle, name), *hook = real ? device_hook_for(name, real) : NULL;
    return hook ? hook : real;
}

void *dlsym_choose(void *handle, const char *name)
{
    if (!started || self.busy)
        return libc_dlsym_address();
    native_locks_await_loader();
    patch_new_libraries();
    /* These two handles depend on the caller, unless the driver is there for all to see. */
    if (handle != RTLD_NEXT && device_is_hooked(name) &&
        (handle != RTLD_DEFAULT || libc_lookup(RTLD_DEFAULT, name)))
        return look_up_in_driver;
    return libc_dlsym_address();
}
