#include "inspect/libraries.h"

#include <unistd.h>

#include "protocol/modules.h"
#include "util/files.h"

enum { VDSO_SIZE = 2 * CPU_PAGE };

struct export
{
    uint64_t start, size;
    const char *name;
};

static int compare_libraries(const void *left, const void *right)
{
    const struct library *a = *(struct library *const *)left, *b = *(struct library *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

static enum module_kind kind_of(const struct library *library, const struct target *target)
{
    if (target->entry >= library->start && target->entry < library->end)
        return MODULE_INTERPRETER;
    if (library->start == target->loader)
        return MODULE_LOADER;
    return module_name_is_system(path_name(library->path)) ? MODULE_SYSTEM : MODULE_LIBRARY;
}

struct libraries libraries_list(struct target *target)
{
    struct libraries libraries = {.target = target};
    struct library *last = NULL;
    list_foreach (mapping, target->mappings) {
        /* Some linkers begin several segments in the file's first page. */
        if (last && text_equals(last->path, mapping->path) &&
            (mapping->offset || mapping->start == last->end)) {
            last->end = mapping->end;
        } else if (!mapping->offset) {
            last = list_add(&libraries.all, g_new(struct library, 1));
            *last = (struct library){mapping->path, mapping, mapping->start, .end = mapping->end};
        }
    }
    if (target->vdso)
        *list_add(&libraries.all, g_new(struct library, 1)) =
            (struct library){"linux-vdso.so.1", .start = target->vdso, .end = target->vdso + VDSO_SIZE};
    list_foreach (library, libraries.all) {
        library->kind = kind_of(library, target);
        library->nowhere = g_strconcat("/dev/null/", path_name(library->path), NULL);
    }
    if (libraries.all.count)
        qsort(libraries.all.items, libraries.all.count, sizeof *libraries.all.items, compare_libraries);
    return libraries;
}

void libraries_free(struct libraries *libraries)
{
    list_foreach (library, libraries->all) {
        if (library->exports)
            g_array_unref(library->exports);
        elf_end(library->elf);
        g_free(library->file);
        g_free(library->nowhere);
        g_free(library->image);
        g_free(library);
    }
    g_free(libraries->all.items);
}

static int locate_in_library(const void *key, const void *item)
{
    const struct library *library = *(struct library *const *)item;
    uint64_t address = *(const uint64_t *)key;
    return address < library->start ? -1 : address >= library->end;
}

struct library *libraries_find(const struct libraries *libraries, uint64_t address)
{
    const struct library_list *all = &libraries->all;
    struct library **found =
        all->count ? bsearch(&address, all->items, all->count, sizeof *all->items, locate_in_library) : NULL;
    return found ? *found : NULL;
}

/* The first page has the sizes of the segments and the build's id, and a core keeps it for this purpose. */
static void try_file(struct library *library, const char *path, const char loaded[CPU_PAGE])
{
    char stored[CPU_PAGE] = {0};
    AUTO_CLOSE int fd = target_open_file(path);
    if (fd < 0)
        return;
    library->state = LIBRARY_CHANGED;
    if (pread(fd, stored, sizeof stored, 0) < 0 || memcmp(stored, loaded, sizeof stored) != 0 ||
        !(library->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL)))
        return;
    elf_cntl(library->elf, ELF_C_FDDONE);
    library->file = g_strdup(path);
}

static void find_file(struct library *library, struct target *target)
{
    char loaded[CPU_PAGE];
    if (!target_read(target, library->start, loaded, sizeof loaded))
        return;
    AUTO(strings) paths = {0};
    strings_add(&paths, library->path);
    if (target->kind->add_paths)
        target->kind->add_paths(target, library->first, &paths);
    for (size_t i = 0; i < paths.count && !library->elf; i++)
        try_file(library, paths.items[i], loaded);
}

bool library_open(struct library *library, struct target *target)
{
    if (library->state != LIBRARY_UNOPENED)
        return library->state == LIBRARY_OPEN;
    elf_version(EV_CURRENT);
    library->state = LIBRARY_GONE;
    library->bias = library->start;
    if (library->first) {
        find_file(library, target);
    } else {
        library->image = g_malloc0(VDSO_SIZE);
        target_read_some(target, library->start, library->image, VDSO_SIZE);
        library->elf = elf_memory(library->image, VDSO_SIZE);
    }
    GElf_Phdr part;
    for (int i = 0; library->state != LIBRARY_OPEN && library->elf && gelf_getphdr(library->elf, i, &part);
         i++) {
        if (part.p_type != PT_LOAD)
            continue;
        library->bias = library->start - part.p_vaddr / CPU_PAGE * CPU_PAGE;
        library->state = LIBRARY_OPEN;
    }
    return library->state == LIBRARY_OPEN;
}

const char *library_fault(const struct library *library)
{
    return library->state == LIBRARY_CHANGED ? "has changed since it was loaded" : "is missing or unreadable";
}

static int compare_exports(const void *left, const void *right)
{
    const struct export *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static const GArray *exports_of(struct library *library)
{
    if (library->exports)
        return library->exports;
    library->exports = g_array_new(false, false, sizeof(struct export));
    for (Elf_Scn *section = NULL; library->elf && (section = elf_nextscn(library->elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        Elf_Data *table = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM
                              ? elf_getdata(section, NULL)
                              : NULL;
        for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
            struct export export = {library->bias + symbol.st_value, symbol.st_size,
                                    elf_strptr(library->elf, header.sh_link, symbol.st_name)};
            if (export.name && export.size && symbol.st_shndx != SHN_UNDEF)
                g_array_append_val(library->exports, export);
        }
    }
    g_array_sort(library->exports, compare_exports);
    return library->exports;
}

uint64_t library_address_of(struct library *library, const char *name)
{
    const GArray *exports = exports_of(library);
    for (size_t i = 0; i < exports->len; i++)
        if (text_equals(g_array_index(exports, struct export, i).name, name))
            return g_array_index(exports, struct export, i).start;
    return 0;
}

static int locate_in_export(const void *key, const void *item)
{
    const struct export *export = item;
    uint64_t address = *(const uint64_t *)key;
    return address < export->start ? -1 : address - export->start >= export->size;
}

const char *library_export_at(struct library *library, uint64_t address)
{
    const GArray *exports = exports_of(library);
    const struct export *found =
        exports->len ? bsearch(&address, exports->data, exports->len, sizeof *found, locate_in_export) : NULL;
    return found ? found->name : "";
}
