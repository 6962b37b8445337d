#include "probe/recording/modules.h"

#include <sys/auxv.h>
#include <sys/param.h>

#include "probe/base/python.h"
#include "protocol/modules.h"
#include "util/seeds.h"

static struct module modules[MAX_MODULES];
static uint32_t module_count;
static char names[1 << 20];
static size_t names_used;
static unsigned long long loads_seen;

static bool holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

static enum module_kind classify(const struct module *module)
{
    if (holds(module, (uintptr_t)modules_refresh))
        return MODULE_PROBE;
    if (holds(module, (uintptr_t)py.PyEval_SaveThread) || holds(module, getauxval(AT_ENTRY)))
        return MODULE_INTERPRETER;
    if (module->base == getauxval(AT_BASE))
        return MODULE_LOADER;
    return module_name_is_system(module->name) ? MODULE_SYSTEM : MODULE_LIBRARY;
}

static const char *keep_path(const char *given)
{
    char *path = names + names_used;
    if (!given[0]) {
        if (readlink("/proc/self/exe", path, PATH_MAX) < 0)
            path[0] = '\0';
    } else {
        char *end = path;
        if (given[0] != '/' && strchr(given, '/') && getcwd(path, PATH_MAX))
            end = stpcpy(path + strlen(path), "/");
        stpncpy(end, given, strnlen(given, PATH_MAX));
    }
    names_used += strlen(path) + 1;
    return path;
}

/* The loader's lock is held here, so there is one writer at a time. */
static int add_module(struct dl_phdr_info *info, UNUSED size_t size, void *loads)
{
    *(unsigned long long *)loads = info->dlpi_adds;
    if (info->dlpi_adds == loads_seen)
        return 1;
    struct module module = {.index = module_count, .base = info->dlpi_addr, .start = UINTPTR_MAX};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        uintptr_t start = module.base + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type == PT_LOAD) {
            module.start = MIN(module.start, start);
            module.end = MAX(module.end, end);
        }
    }
    for (uint32_t i = 0; i < module_count; i++)
        if (modules[i].start == module.start && modules[i].end == module.end)
            return 0;
    if (module_count == MAX_MODULES || names_used + (size_t)3 * PATH_MAX > sizeof names) {
        probe_note_limit(LIMIT_MODULES);
        return 1;
    }
    module.path = keep_path(info->dlpi_name);
    module.name = basename(module.path);
    module.name_hash = hash_text(0, module.name);
    module.kind = classify(&module);
    modules[module_count] = module;
    ADD(module_count, 1);
    return 0;
}

void modules_refresh(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(add_module, &loads);
    loads_seen = loads;
}

/* Newest first, since an unloaded file's addresses may be used again. */
static struct module *search(uintptr_t address)
{
    for (uint32_t i = LOAD(module_count); i-- > 0;)
        if (holds(&modules[i], address))
            return &modules[i];
    return NULL;
}

const struct module *modules_find(uintptr_t address)
{
    const struct module *module = search(address);
    if (module)
        return module;
    modules_refresh();
    return search(address);
}

enum module_kind modules_kind_at(uintptr_t address)
{
    const struct module *module = modules_find(address);
    return module ? module->kind : MODULE_LIBRARY;
}
