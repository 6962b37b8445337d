#include "inspect/python.h"

#include "util/files.h"

static uint64_t runtime_in(struct library *library, struct target *target)
{
    /* A data file may be large, or be a device's. */
    bool is_code = library->kind != MODULE_LIBRARY || strstr(path_name(library->path), ".so");
    return is_code && library_open(library, target) ? library_address_of(library, "_PyRuntime") : 0;
}

static bool is_named_python(const struct library *library)
{
    return text_starts_with_any(path_name(library->path), WORDS("python", "libpython"));
}

/* Where a program refers to the runtime of a library, it has the one that is in use. */
static struct library *find_library(const struct libraries *libraries)
{
    struct library *program = libraries_find(libraries, libraries->target->entry);
    if (program && runtime_in(program, libraries->target))
        return program;
    for (int named = 1; named >= 0; named--)
        list_foreach (library, libraries->all)
            if (is_named_python(library) == named && runtime_in(library, libraries->target))
                return library;
    return NULL;
}

/* As in PY_VERSION_HEX. Before 3.11, only the functions that each release added tell it, and not its patch.
 */
static uint32_t find_version(const struct python *python)
{
    static const struct {
        const char *function;
        uint32_t version;
    } additions[] = {
        {"PyIter_Send", 0x030a0000}, {"PyFrame_GetCode", 0x03090000}, {"Py_RunMain", 0x03080000}};
    uint64_t stated = library_address_of(python->library, "Py_Version");
    for (size_t i = 0; !stated && i < COUNT_OF(additions); i++)
        if (library_address_of(python->library, additions[i].function))
            return additions[i].version;
    return (uint32_t)target_int(python->target, stated);
}

static bool explain_absence(const struct libraries *libraries, const char *name, struct refusal *refusal)
{
    list_foreach (library, libraries->all)
        if ((is_named_python(library) || library->kind == MODULE_INTERPRETER) &&
            !library_open(library, libraries->target))
            return error_set(refusal->err, "%s can't be read without %s, which %s", name, library->path,
                             library_fault(library));
    return refuse_input(refusal, "%s has no CPython 3.8 or later in it", name);
}

bool python_find(struct python *python, struct libraries *libraries, const char *name,
                 struct refusal *refusal)
{
    *python = (struct python){libraries->target, .library = find_library(libraries)};
    if (!python->library)
        return explain_absence(libraries, name, refusal);
    python->library->kind = MODULE_INTERPRETER;
    python->runtime = runtime_in(python->library, python->target);
    uint32_t version = find_version(python), minor = version >> 16 & 255;
    if (!version)
        return explain_absence(libraries, name, refusal);
    snprintf(python->version.text, sizeof python->version.text, version & 255 ? "%u.%u.%u" : "%u.%u",
             version >> 24, minor, version >> 8 & 255);
    uint64_t words[DEBUG_OFFSET_WORDS] = {0};
    target_read_some(python->target, python->runtime, words, sizeof words);
    if (version >> 24 != 3 || !layout_find(&python->layout, (int)minor, words))
        return error_set(refusal->err, "%s runs Python %s, whose structures this gilroy does not know", name,
                         python->version.text);
    return true;
}

uint64_t python_pointer(const struct python *python, uint64_t address)
{
    return target_word(python->target, address) & ~UINT64_C(3);
}

bool python_is_a(const struct python *python, uint64_t object, const char *type)
{
    uint64_t its_type = target_word(python->target, object + OBJECT_TYPE(&python->layout));
    return target_has_text(python->target, target_word(python->target, its_type + TYPE_NAME(&python->layout)),
                           type);
}

char *python_string(const struct python *python, uint64_t object)
{
    enum { KIND = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    const struct layout *layout = &python->layout;
    uint32_t state =
        (uint32_t)target_int(python->target, object + STRING_STATE(layout)) >> layout->string_kind_bit;
    size_t width = state & KIND, length = target_word(python->target, object + OBJECT_LENGTH(layout));
    uint8_t units[MAX_READ_NAME * sizeof(gunichar)];
    length = MIN(length, MAX_READ_NAME);
    if (!(state & IS_COMPACT) || !width || width > sizeof(gunichar) ||
        !target_read(python->target, object + (state & IS_ASCII ? layout->ascii_size : layout->compact_size),
                     units, length * width))
        return g_strdup("???");
    GString *text = g_string_new("");
    for (size_t i = 0; i < length; i++) {
        gunichar character = 0;
        memcpy(&character, units + i * width, width);
        g_string_append_unichar(text, character && g_unichar_validate(character) ? character : 0xfffd);
    }
    return g_string_free(text, false);
}

uint8_t *python_bytes(const struct python *python, uint64_t object, size_t *size)
{
    uint64_t length = target_word(python->target, object + OBJECT_LENGTH(&python->layout));
    uint8_t *bytes = g_malloc(MIN(length, MAX_CODE_TABLE));
    *size = target_read_some(python->target, object + BYTES_DATA(&python->layout), bytes,
                             MIN(length, MAX_CODE_TABLE));
    return bytes;
}
