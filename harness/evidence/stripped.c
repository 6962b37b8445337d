#include "evidence/stripped.h"

#include <dwarf.h>
#include <gelf.h>

#include "evidence/demangle.h"

enum { LONGEST_TEXT = 1000, ALL_METHOD_FLAGS = 0x3ff };

struct span {
    uint64_t start, size;
};

/* The file's bytes for these addresses, or NULL. */
static const unsigned char *bytes_at(Elf *elf, uint64_t address, uint64_t size)
{
    size_t file_size, count = 0;
    const char *file = elf_rawfile(elf, &file_size);
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; file && i < count; i++) {
        GElf_Phdr part;
        if (gelf_getphdr(elf, (int)i, &part) && part.p_type == PT_LOAD && part.p_offset <= file_size &&
            part.p_filesz <= file_size - part.p_offset && size <= part.p_filesz &&
            address - part.p_vaddr <= part.p_filesz - size)
            return (const unsigned char *)file + part.p_offset + (address - part.p_vaddr);
    }
    return NULL;
}

/* Widened with its sign, so that it can be added to an address. 0 outside the file. */
static uint64_t int32_at(Elf *elf, uint64_t address)
{
    int32_t value = 0;
    const unsigned char *bytes = bytes_at(elf, address, sizeof value);
    if (bytes)
        memcpy(&value, bytes, sizeof value);
    return (uint64_t)(int64_t)value;
}

/* Printable, and not empty; or NULL. */
static const char *text_at(Elf *elf, uint64_t address)
{
    const char *text = (const char *)bytes_at(elf, address, 1);
    size_t length = 0;
    while (text && length < LONGEST_TEXT && bytes_at(elf, address, length + 2) &&
           g_ascii_isprint(text[length]))
        length++;
    return length && !text[length] ? text : NULL;
}

/* One of Python's may have dots. */
static bool is_name(const char *text)
{
    return text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.")];
}

static uint64_t find_unwind_table(Elf *elf)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_GNU_EH_FRAME)
            return part.p_vaddr;
    return 0;
}

/* .eh_frame_hdr pairs each function's start with its record, in order. Every linker encodes it so. */
static struct span find_function(Elf *elf, uint64_t address)
{
    enum { COUNT_AT = 8, ROWS_AT = 12, ROW_SIZE = 8, RECORD_IN_ROW = 4, SIZE_IN_RECORD = 12 };
    const unsigned char usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4};
    uint64_t table = find_unwind_table(elf);
    const unsigned char *header = table ? bytes_at(elf, table, sizeof usual) : NULL;
    uint64_t low = 0, high = header && !memcmp(header, usual, sizeof usual)
                                 ? (uint32_t)int32_at(elf, table + COUNT_AT)
                                 : 0;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (table + int32_at(elf, table + ROWS_AT + middle * ROW_SIZE) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t row = table + ROWS_AT + (low - 1) * ROW_SIZE;
    struct span function = {table + int32_at(elf, row),
                            int32_at(elf, table + int32_at(elf, row + RECORD_IN_ROW) + SIZE_IN_RECORD)};
    return low && address - function.start < function.size ? function : (struct span){0};
}

/* A row is a pointer to the name, one to the function, and flags. The loader fills in both pointers. */
static bool is_method_row(Elf *elf, const Elf64_Rela *name, const Elf64_Rela *function, size_t left)
{
    uint64_t flags_at = function->r_offset + sizeof(void *), flags = int32_at(elf, flags_at);
    return !ELF64_R_SYM(name->r_info) && !ELF64_R_SYM(function->r_info) &&
           name->r_offset + sizeof(void *) == function->r_offset && flags && flags <= ALL_METHOD_FLAGS &&
           !(left && function[1].r_offset == flags_at);
}

/* NULL too for a dispatcher that serves several names. */
static const char *find_method_name(Elf *elf, uint64_t start)
{
    const char *found = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const Elf_Data *data = header && header->sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        const Elf64_Rela *rows = data ? data->d_buf : NULL;
        for (size_t i = 1, count = rows ? data->d_size / sizeof *rows : 0; i < count; i++) {
            const char *name = (uint64_t)rows[i].r_addend == start &&
                                       is_method_row(elf, &rows[i - 1], &rows[i], count - i - 1)
                                   ? text_at(elf, (uint64_t)rows[i - 1].r_addend)
                                   : NULL;
            if (!is_name(name))
                continue;
            if (found && !text_equals(name, found))
                return NULL;
            found = name;
        }
    }
    return found;
}

/* "Table.get" for "package.MODULE.Table.get", or NULL. */
static const char *within_module(const char *name, const char *module)
{
    for (const char *part = name; part; part = strchr(part, '.') ? strchr(part, '.') + 1 : NULL)
        if (g_str_has_prefix(part, module) && part[strlen(module)] == '.')
            return part + strlen(module) + 1;
    return NULL;
}

/* A string whose address the code takes. */
struct mention {
    uint64_t at;
    const char *text;
    bool is_early_argument; /* the first or the second, which is where an assertion's own words go */
};

/* By x86-64's `lea`, in order. */
static GArray *list_mentions(Elf *elf, struct span function)
{
    enum { LEA_LENGTH = 7, DISPLACEMENT_AT = 3, REGISTER_RSI = 6 };
    GArray *mentions = g_array_new(false, false, sizeof(struct mention));
    const unsigned char *code = bytes_at(elf, function.start, function.size);
    for (uint64_t at = 0; code && at + LEA_LENGTH <= function.size; at++) {
        if ((code[at] & 0xfb) != 0x48 || code[at + 1] != 0x8d || (code[at + 2] & 0xc7) != 0x05)
            continue;
        uint64_t here = function.start + at;
        struct mention mention = {at, text_at(elf, here + LEA_LENGTH + int32_at(elf, here + DISPLACEMENT_AT)),
                                  code[at] == 0x48 && code[at + 2] >> 3 >= REGISTER_RSI};
        if (mention.text)
            g_array_append_val(mentions, mention);
    }
    return mentions;
}

/* Cython passes a function's full name to each traceback. Where a method has several, its own ends as it
 * does. */
static void add_traceback_names(struct strings *names, const GArray *mentions, const char *module,
                                const char *method)
{
    for (guint i = 0; i < mentions->len; i++) {
        const char *full = g_array_index(mentions, struct mention, i).text;
        const char *name = is_name(full) ? within_module(full, module) : NULL;
        if (name && *name && !text_equals(name, "pyx") &&
            (!method || text_equals(strrchr(full, '.') + 1, method)))
            strings_add_once(names, "%s", name);
    }
}

/* A header that is installed is only ever inlined. */
static bool is_own_source(const char *text)
{
    return g_regex_match_simple("^\\S*/\\S+\\.(c|cc|cpp|cxx|h|hpp)$", text, 0, 0) &&
           !strstr(text, "/include/");
}

static bool names_function(const struct mention *mention, const struct mention *file)
{
    enum { WITHIN_A_CALL = 16 };
    const char *text = mention->text;
    return MAX(mention->at, file->at) - MIN(mention->at, file->at) <= WITHIN_A_CALL &&
           !mention->is_early_argument &&
           ((is_name(text) && !strchr(text, '.')) ||
            g_regex_match_simple("^\\S+ .*\\w::~?\\w+\\(.*\\)( const)?$", text, 0, 0));
}

/* A check that fails passes __func__ or __PRETTY_FUNCTION__, which is loaded beside __FILE__. Returns that.
 */
static const char *add_checkers_names(struct strings *names, const GArray *mentions)
{
    const char *source = NULL;
    for (guint i = 1; i < mentions->len; i++) {
        const struct mention *later = &g_array_index(mentions, struct mention, i), *earlier = later - 1;
        const struct mention *file = is_own_source(earlier->text) ? earlier : later,
                             *function = file == earlier ? later : earlier;
        if (!names_function(function, file) || !is_own_source(file->text))
            continue;
        g_autofree char *name = function_bare_name(function->text);
        strings_add_once(names, "%s", name);
        source = file->text;
    }
    return source;
}

void stripped_describe(Elf *elf, struct frame *frame)
{
    struct span function = elf ? find_function(elf, (uint64_t)frame->offset) : (struct span){0};
    if (!function.size)
        return;
    g_autofree char *module = module_stem(frame->module);
    g_autoptr(GArray) mentions = list_mentions(elf, function);
    const char *method = find_method_name(elf, function.start);
    AUTO(strings) names = {0};
    if (module_is_extension(frame->module))
        add_traceback_names(&names, mentions, module, method);
    const char *source = !method && !names.count ? add_checkers_names(&names, mentions) : NULL;
    /* What was inlined brings its own, so only a sole name will do. */
    const char *name = names.count == 1 ? names.items[0] : method;
    g_autofree char *plain = name ? demangle_source_name(name, module) : NULL;
    text_set(&frame->file, names.count == 1 ? source : NULL);
    frame->start = (int64_t)function.start;
    text_set(&frame->name, plain ? plain : name);
}
