#include "compare/format.h"

#include "protocol/limits.h"

/* Exporters disagree about the padding that a format leaves unsaid. */
enum padding {
    PADDING_WRITTEN, /* all of it is written as x, as NumPy does */
    PADDING_NATIVE,  /* as in a C struct while the mode is @, as the PEP says */
    PADDING_ALWAYS,  /* as in a C struct in any mode, as ctypes meant before Python 3.12 */
};

struct reader {
    const char *at;
    char mode;
    enum padding padding;
    size_t fields;
};

static const struct code {
    char letter;
    enum element_kind kind;
    size_t native_size, standard_size;
} codes[] = {
    {'?', ELEMENT_BOOL, 1, 1},
    {'b', ELEMENT_SIGNED, 1, 1},
    {'B', ELEMENT_UNSIGNED, 1, 1},
    {'h', ELEMENT_SIGNED, 2, 2},
    {'H', ELEMENT_UNSIGNED, 2, 2},
    {'i', ELEMENT_SIGNED, 4, 4},
    {'I', ELEMENT_UNSIGNED, 4, 4},
    {'l', ELEMENT_SIGNED, sizeof(long), 4},
    {'L', ELEMENT_UNSIGNED, sizeof(long), 4},
    {'q', ELEMENT_SIGNED, 8, 8},
    {'Q', ELEMENT_UNSIGNED, 8, 8},
    {'n', ELEMENT_SIGNED, sizeof(size_t), sizeof(size_t)},
    {'N', ELEMENT_UNSIGNED, sizeof(size_t), sizeof(size_t)},
    {'P', ELEMENT_UNSIGNED, sizeof(void *), sizeof(void *)},
    {'e', ELEMENT_FLOAT, 2, 2},
    {'f', ELEMENT_FLOAT, 4, 4},
    {'d', ELEMENT_FLOAT, 8, 8},
    {'g', ELEMENT_FLOAT, sizeof(long double), sizeof(long double)},
    {'F', ELEMENT_COMPLEX, 8, 8},
    {'D', ELEMENT_COMPLEX, 16, 16},
    {'G', ELEMENT_COMPLEX, 2 * sizeof(long double), 2 * sizeof(long double)},
    {'c', ELEMENT_BYTES, 1, 1},
    {'s', ELEMENT_BYTES, 1, 1},
    {'p', ELEMENT_BYTES, 1, 1},
    {'w', ELEMENT_UNICODE, 4, 4},
    {'u', ELEMENT_UNICODE, 4, 4}, /* wchar_t, whatever the PEP says */
    {'x', ELEMENT_OPAQUE, 1, 1},
};

static bool multiply(size_t *total, size_t factor)
{
    return !__builtin_mul_overflow(*total, factor, total) && *total <= MAX_ITEM_BYTES;
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static bool take(struct reader *reader, const char *token)
{
    bool there = g_str_has_prefix(reader->at, token);
    reader->at += there ? strlen(token) : 0;
    return there;
}

static void read_mode(struct reader *reader)
{
    for (; *reader->at && strchr("@^=<>! \t\n", *reader->at); reader->at++)
        if (*reader->at > ' ')
            reader->mode = *reader->at;
}

/* Leaves `number` alone where there is none. */
static bool read_number(struct reader *reader, size_t *number)
{
    if (!g_ascii_isdigit(*reader->at))
        return false;
    *number = strtoull(reader->at, (char **)&reader->at, 10);
    return true;
}

static bool add_dimension(struct element *field, size_t length)
{
    if (field->dimensions == MAX_FIELD_DIMENSIONS || length > MAX_ITEM_BYTES)
        return false;
    field->shape[field->dimensions++] = length;
    return multiply(&field->count, length);
}

static bool read_shape(struct reader *reader, struct element *field)
{
    while (take(reader, "(")) {
        do {
            size_t length = 0;
            reader->at += strspn(reader->at, " ");
            if (!read_number(reader, &length) || !add_dimension(field, length))
                return false;
        } while (take(reader, ","));
        if (!take(reader, ")"))
            return false;
    }
    return true;
}

static bool read_code(struct reader *reader, struct element *field, size_t *alignment)
{
    bool complex = take(reader, "Z");
    for (const struct code *code = codes; code < codes + COUNT_OF(codes); code++) {
        if (code->letter != *reader->at || (complex && code->kind != ELEMENT_FLOAT))
            continue;
        reader->at++;
        size_t size = strchr("@^", reader->mode) ? code->native_size : code->standard_size;
        field->kind = complex ? ELEMENT_COMPLEX : code->kind;
        field->size = complex ? 2 * size : size;
        field->swapped = size > 1 && strchr(HOST_IS_BIG_ENDIAN ? "<" : ">!", reader->mode);
        if (reader->padding == PADDING_ALWAYS || (reader->padding == PADDING_NATIVE && reader->mode == '@'))
            *alignment = field->kind == ELEMENT_COMPLEX ? field->size / 2 : size;
        return true;
    }
    return false;
}

static bool read_name(struct reader *reader, struct element *field)
{
    if (!take(reader, ":"))
        return true;
    const char *end = strchr(reader->at, ':');
    if (!end)
        return false;
    if (end > reader->at)
        field->name = text_valid_utf8(reader->at, (size_t)(end - reader->at));
    reader->at = end + 1;
    return true;
}

/* What a record needs of the one around it. */
struct fit {
    size_t alignment;
    size_t implied_tail; /* padding at its end that the format did not write */
};

static bool read_record(struct reader *reader, struct element *record, int depth, struct fit *fit);

static bool read_field(struct reader *reader, struct element *field, int depth, struct fit *fit)
{
    size_t repeat = 1;
    if (++reader->fields > MAX_FIELDS || !read_shape(reader, field))
        return false;
    read_mode(reader);
    read_number(reader, &repeat);
    bool known = take(reader, "T{") ? read_record(reader, field, depth + 1, fit) && take(reader, "}")
                                    : read_code(reader, field, &fit->alignment);
    if (!known)
        return false;
    bool is_length = !element_is_number(field) && field->kind != ELEMENT_RECORD;
    if (is_length ? !multiply(&field->size, repeat) : repeat != 1 && !add_dimension(field, repeat))
        return false;
    return read_name(reader, field);
}

static bool read_record(struct reader *reader, struct element *record, int depth, struct fit *fit)
{
    record->kind = ELEMENT_RECORD;
    if (depth > MAX_FIELD_DEPTH)
        return false;
    for (read_mode(reader); *reader->at && *reader->at != '}'; read_mode(reader)) {
        struct element field = {.count = 1};
        struct fit inner = {.alignment = 1};
        bool ok = read_field(reader, &field, depth, &inner);
        size_t bytes = field.size;
        if (!ok || !multiply(&bytes, field.count)) {
            element_free(&field);
            return false;
        }
        if (field.kind == ELEMENT_OPAQUE && !field.name) {
            /* NumPy writes a nested record's last padding after it, where it must not count twice. */
            size_t counted = MIN(bytes, fit->implied_tail);
            fit->implied_tail -= counted;
            record->size += bytes - counted;
            continue;
        }
        field.offset = round_up(record->size, inner.alignment);
        record->size = field.offset + bytes;
        fit->implied_tail = inner.implied_tail * field.count;
        fit->alignment = MAX(fit->alignment, inner.alignment);
        record->fields = g_renew(struct element, record->fields, record->field_count + 1);
        record->fields[record->field_count++] = field;
    }
    size_t padded = depth ? round_up(record->size, fit->alignment) : record->size;
    fit->implied_tail += padded - record->size;
    record->size = padded;
    return true;
}

static void name_fields(struct element *record)
{
    for (size_t i = 0; i < record->field_count; i++) {
        if (!record->fields[i].name)
            record->fields[i].name = g_strdup_printf("f%zu", i);
        name_fields(&record->fields[i]);
    }
}

/* Succeeds where the format is known and takes from `least` to `most` bytes. */
static bool parse_as(const char *format, enum padding padding, size_t least, size_t most,
                     struct element *element)
{
    struct reader reader = {format, '@', padding, 0};
    AUTO(element) record = {.count = 1};
    if (!read_record(&reader, &record, 0, &(struct fit){.alignment = 1}) || *reader.at ||
        !record.field_count || record.size < least || record.size > most)
        return false;
    struct element *only = record.fields;
    bool lone = record.field_count == 1 && !only->name && !only->dimensions && !only->offset;
    struct element *found = lone ? only : &record;
    if (found->kind == ELEMENT_RECORD ? !found->field_count : found->size != most)
        return false;
    *element = *found;
    *found = (struct element){0};
    element->size = most;
    name_fields(element);
    return true;
}

struct element format_parse(const char *format, size_t item_size)
{
    struct element element;
    if (strcmp(format, "bfloat16") == 0 && item_size == 2)
        return (struct element){.kind = ELEMENT_BFLOAT, .size = 2, .count = 1};
    /* Some exporters put a byte order before `l` and still mean the machine's long. */
    if (format[0] && strchr(HOST_IS_BIG_ENDIAN ? "=>" : "=<", format[0]) && format[1] &&
        strchr("lL", format[1]) && item_size == sizeof(long))
        format++;
    bool from_ctypes = g_str_has_prefix(format, "T{<") && !strchr(format, '=');
    /* NumPy cannot write the padding between repeated records, nor mark a swapped field as aligned. */
    bool may_be_aligned = from_ctypes || strstr(format, ")T{");
    /* A layout that fills the item exactly is the likeliest; otherwise the rest of the item is padding. */
    if (parse_as(format, PADDING_NATIVE, item_size, item_size, &element) ||
        parse_as(format, PADDING_WRITTEN, item_size, item_size, &element) ||
        (may_be_aligned && parse_as(format, PADDING_ALWAYS, item_size, item_size, &element)) ||
        parse_as(format, PADDING_NATIVE, 0, item_size, &element) ||
        parse_as(format, PADDING_WRITTEN, 0, item_size, &element))
        return element;
    return (struct element){.kind = ELEMENT_OPAQUE, .size = item_size, .count = 1};
}
