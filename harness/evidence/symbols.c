#include "evidence/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "evidence/demangle.h"
#include "evidence/stripped.h"
#include "util/files.h"
#include "util/seeds.h"

enum { OPEN_FILES = 12, CACHED_FRAMES = 8192 };

/* libdw searches a symbol table from end to end, and PyTorch's has half a million entries. */
struct function {
    uint32_t start, size;
    int index;
};

static struct open_file {
    uint64_t identity, last_use;
    Dwfl *session;
    Dwfl_Module *module;
    struct function *functions;
    size_t count;
} files[OPEN_FILES];

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->index - b->index;
}

/* The standard search ends by loading a client for debuginfod, which takes longer than all the rest. A
 * system's own files have their symbols under their build ids. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word checksum, char **found)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    bool needs_search = (servers && *servers) ||
                        (link && !g_str_has_prefix(path, "/lib/") && !g_str_has_prefix(path, "/usr/lib/"));
    return (needs_search ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(
        module, data, name, base, path, link, checksum, found);
}

static void open_symbols(struct open_file *file, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    file->session = dwfl_begin(&callbacks);
    file->module = file->session ? dwfl_report_elf(file->session, path, path, -1, 0, true) : NULL;
    if (!file->module || dwfl_report_end(file->session, NULL, NULL) != 0)
        return;
    int total = dwfl_module_getsymtab(file->module);
    file->functions = g_new0(struct function, MAX(total, 1));
    for (int i = 1; i < total; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        if (dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL) &&
            (GELF_ST_TYPE(symbol.st_info) == STT_FUNC || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT) &&
            symbol.st_size && address < UINT32_MAX)
            file->functions[file->count++] =
                (struct function){(uint32_t)address, (uint32_t)symbol.st_size, i};
    }
    qsort(file->functions, file->count, sizeof *file->functions, compare_functions);
}

static const struct open_file *find_file(const char *path, uint64_t identity)
{
    static uint64_t uses;
    struct open_file *file = &files[0];
    for (size_t i = 0; i < OPEN_FILES && file->identity != identity; i++)
        if (files[i].identity == identity || files[i].last_use < file->last_use)
            file = &files[i];
    if (file->identity != identity) {
        dwfl_end(file->session);
        free(file->functions);
        *file = (struct open_file){.identity = identity};
        open_symbols(file, path);
    }
    file->last_use = ++uses;
    return file;
}

static const char *function_at(const struct open_file *file, uint64_t offset)
{
    size_t low = 0, high = file->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (file->functions[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || offset - file->functions[low - 1].start >= file->functions[low - 1].size)
        return NULL;
    GElf_Sym symbol;
    GElf_Addr address;
    return dwfl_module_getsym_info(file->module, file->functions[low - 1].index, &symbol, &address, NULL,
                                   NULL, NULL);
}

/* Code that was inlined from a header is reported at the line of the named function that called it. */
static void leave_inlined_code(Dwfl_Module *module, uint64_t offset, const char **source, int *line)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, offset, &bias), *innermost = NULL, *scopes = NULL;
    Dwarf_Files *sources;
    int count = unit && dwarf_getsrcfiles(unit, &sources, NULL) == 0 &&
                        dwarf_getscopes(unit, offset - bias, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        Dwarf_Attribute attribute;
        Dwarf_Word file, number;
        if (dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_file, &attribute), &file) == 0 &&
            dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_line, &attribute), &number) == 0) {
            *source = dwarf_filesrc(sources, file, NULL, NULL);
            *line = (int)number;
        }
    }
    free(scopes);
    free(innermost);
}

static void add_names(struct frame *frame, const struct code_address *address, uint64_t identity)
{
    const struct open_file *file = find_file(address->path, identity);
    const char *symbol = function_at(file, address->offset);
    g_autofree char *name = symbol ? demangle_function(symbol) : NULL;
    g_autofree char *stem = module_stem(frame->module),
                    *source_name = symbol ? demangle_source_name(symbol, stem) : NULL;
    text_set(&frame->function, name);
    text_set(&frame->name, source_name);
    if (!symbol && file->module && address->kind == MODULE_LIBRARY)
        stripped_describe(dwfl_module_getelf(file->module, &(Dwarf_Addr){0}), frame);
    /* gfortran calls it master.0.NAME. Ids are made of the function, so that stays as it is. */
    if (symbol && g_str_has_prefix(symbol, "master.") && strchr(symbol + strlen("master."), '.')) {
        g_autofree char *entry = demangle_function(strchr(symbol + strlen("master."), '.') + 1);
        text_set(&frame->entry, entry);
    }
    /* The interpreter's line tables are large, and the fault is seldom there. */
    bool has_lines = file->module && address->kind == MODULE_LIBRARY;
    Dwfl_Line *place = has_lines ? dwfl_module_getsrc(file->module, address->offset) : NULL;
    int line = 0;
    const char *source = place ? dwfl_lineinfo(place, NULL, &line, NULL, NULL, NULL) : NULL;
    if (source && !g_str_has_suffix(source, ".c"))
        leave_inlined_code(file->module, address->offset, &source, &line);
    if (source && line > 0) {
        text_set(&frame->file, source);
        frame->line = line;
    }
}

struct frame *symbols_describe(const struct code_address *address)
{
    static GHashTable *cache;
    static GMutex lock;
    struct frame *frame = NEW(frame, .module = address->path[0] ? path_name(address->path) : "?",
                              .offset = (int64_t)(address->offset & INT64_MAX), .origin = address->kind,
                              .maker = maker_of(address->path));
    struct stat info;
    if (stat(address->path, &info) != 0 || !S_ISREG(info.st_mode))
        return frame;
    /* A bisection rebuilds a library at the same path. */
    uint64_t identity =
        hash_mix(hash_mix(hash_text(info.st_ino, address->path), (uint64_t)info.st_ctim.tv_nsec),
                 (uint64_t)info.st_ctim.tv_sec);
    struct short_text key = text_hex(hash_mix(hash_mix(identity, address->kind), address->offset));
    g_mutex_lock(&lock);
    if (!cache)
        cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, object_free);
    if (g_hash_table_size(cache) >= CACHED_FRAMES)
        g_hash_table_remove_all(cache);
    if (g_hash_table_contains(cache, key.text)) {
        object_set(&frame, g_hash_table_lookup(cache, key.text));
    } else {
        add_names(frame, address, identity);
        g_hash_table_insert(cache, g_strdup(key.text), object_copy(frame));
    }
    g_mutex_unlock(&lock);
    return frame;
}

bool symbols_are_stripped(const char *path)
{
    struct open_file file = {0};
    open_symbols(&file, path);
    bool is_stripped = file.module != NULL;
    for (size_t i = 0; is_stripped && i < file.count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        dwfl_module_getsym_info(file.module, file.functions[i].index, &symbol, &address, NULL, NULL, NULL);
        is_stripped = GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
    }
    g_free(file.functions);
    dwfl_end(file.session);
    return is_stripped;
}
