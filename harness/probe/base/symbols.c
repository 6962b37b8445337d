#include "probe/base/symbols.h"

#include <sys/stat.h>

static bool fits(const struct symbols *symbols, size_t offset, size_t size)
{
    return offset <= symbols->mapped && size <= symbols->mapped - offset;
}

static void find_table(struct symbols *symbols, ElfW(Word) type)
{
    const char *file = symbols->mapping;
    const ElfW(Ehdr) *header = symbols->mapping;
    if (!fits(symbols, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != type || table->sh_link >= header->e_shnum ||
            !fits(symbols, table->sh_offset, table->sh_size))
            continue;
        symbols->items = (const void *)(file + table->sh_offset);
        symbols->count = table->sh_size / sizeof *symbols->items;
        symbols->names = file + sections[table->sh_link].sh_offset;
    }
}

struct symbols symbols_open(uintptr_t address)
{
    struct link_map *map = NULL;
    if (!dladdr1((void *)address, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP) || !map)
        return (struct symbols){0};
    int fd = open(map->l_name[0] ? map->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool is_readable = fd >= 0 && fstat(fd, &status) == 0 && (size_t)status.st_size >= sizeof(ElfW(Ehdr));
    void *file =
        is_readable ? libc()->mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (fd >= 0)
        close(fd);
    if (file == MAP_FAILED)
        return (struct symbols){0};
    struct symbols symbols = {map->l_addr, .mapping = file, .mapped = (size_t)status.st_size};
    find_table(&symbols, SHT_DYNSYM);
    find_table(&symbols, SHT_SYMTAB);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (symbols->mapping)
        libc()->munmap(symbols->mapping, symbols->mapped);
    *symbols = (struct symbols){0};
}

void *symbols_find(const struct symbols *symbols, const char *name)
{
    for (const ElfW(Sym) *symbol = symbols->items; symbol && symbol < symbols->items + symbols->count;
         symbol++)
        if (symbol->st_shndx != SHN_UNDEF && strcmp(symbols->names + symbol->st_name, name) == 0)
            return (void *)(symbols->base + symbol->st_value);
    return NULL;
}

struct landmark {
    uintptr_t start, end;
    enum { OWNER_UNKNOWN, OWNER_PYTHON, OWNER_HOST } owner;
};

/* CPython gives that prefix to all that it lets other files call. Anyone may define a module. */
static struct landmark landmark_of(const struct symbols *symbols, const ElfW(Sym) * symbol)
{
    const char *name = symbols->names + symbol->st_name;
    struct landmark mark = {symbols->base + symbol->st_value, .owner = OWNER_UNKNOWN};
    mark.end = mark.start + symbol->st_size;
    if (strncmp(name + (name[0] == '_'), "Py", 2) == 0)
        mark.owner = strncmp(name, "PyInit_", strlen("PyInit_")) == 0 ? OWNER_UNKNOWN : OWNER_PYTHON;
    else if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && symbol->st_size)
        mark.owner = OWNER_HOST;
    return mark;
}

static int compare_landmarks(const void *left, const void *right)
{
    const struct landmark *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* The linker keeps each object's functions together, so a static one goes with its neighbours. */
void symbols_each_host_range(const struct symbols *symbols, void (*visit)(uintptr_t start, uintptr_t end))
{
    struct landmark *marks = libc_map(symbols->count * sizeof *marks, PROT_READ | PROT_WRITE);
    size_t count = 0;
    for (size_t i = 0; marks && i < symbols->count; i++)
        if (ELF64_ST_TYPE(symbols->items[i].st_info) == STT_FUNC && symbols->items[i].st_shndx != SHN_UNDEF &&
            symbols->items[i].st_size)
            marks[count++] = landmark_of(symbols, &symbols->items[i]);
    if (!marks)
        return;
    qsort(marks, count, sizeof *marks, compare_landmarks);
    uintptr_t start = count ? marks[0].start : 0;
    bool is_hosts = false;
    for (const struct landmark *mark = marks; mark < marks + count; mark++) {
        is_hosts |= mark->owner == OWNER_HOST;
        if (mark->owner != OWNER_PYTHON)
            continue;
        if (is_hosts)
            visit(start, mark->start);
        is_hosts = false;
        start = mark->end;
    }
    if (is_hosts)
        visit(start, marks[count - 1].end);
    libc()->munmap(marks, symbols->count * sizeof *marks);
}
