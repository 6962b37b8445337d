#include "compare/npy.h"

#include "compare/format.h"
#include "protocol/limits.h"
#include "util/files.h"

#define MAGIC "\x93NUMPY"

enum { VERSION_AT = 6, LENGTH_AT = 8, HEADER_ALIGNMENT = 64 };

static void append_type(GString *text, const struct element *element);

static void append_record(GString *text, const struct element *record)
{
    size_t end = 0;
    g_string_append(text, "[");
    for (size_t i = 0; i < record->field_count; i++) {
        const struct element *field = &record->fields[i];
        g_string_append(text, i ? ", " : "");
        if (field->offset > end)
            g_string_append_printf(text, "('', '|V%zu'), ", field->offset - end);
        g_string_append(text, "('");
        for (const unsigned char *at = (unsigned char *)field->name; *at; at++)
            g_string_append_printf(text, *at < ' ' || *at == '\'' || *at == '\\' ? "\\x%02x" : "%c", *at);
        append_type(g_string_append(text, "', "), field);
        for (int j = 0; j < field->dimensions; j++)
            g_string_append_printf(text, "%s%zu,", j ? " " : ", (", field->shape[j]);
        g_string_append(text, field->dimensions ? "))" : ")");
        end = field->offset + field->size * field->count;
    }
    if (record->size > end)
        g_string_append_printf(text, "%s('', '|V%zu')", record->field_count ? ", " : "", record->size - end);
    g_string_append(text, "]");
}

static void append_type(GString *text, const struct element *element)
{
    static const char letters[] = "biuf?cSUV"; /* by kind */
    bool ordered = element->kind == ELEMENT_UNICODE || (element_is_number(element) && element->size > 1);
    int order = !ordered ? '|' : element->swapped != HOST_IS_BIG_ENDIAN ? '>' : '<';
    if (element->kind == ELEMENT_RECORD)
        append_record(text, element);
    else if (element->kind == ELEMENT_BFLOAT)
        g_string_append_printf(text, "[('bfloat16', '%cu2')]", order);
    else if (element->kind == ELEMENT_COMPLEX && element->size == 4)
        g_string_append_printf(text, "[('real', '%cf2'), ('imag', '%cf2')]", order, order);
    else
        g_string_append_printf(text, "'%c%c%zu'", order, letters[element->kind],
                               element->size / (element->kind == ELEMENT_UNICODE ? 4 : 1));
}

char *npy_describe_type(const char *format, size_t item_size)
{
    AUTO(element) element = format_parse(format, item_size);
    GString *text = g_string_new("");
    append_type(text, &element);
    return g_string_free(text, false);
}

bool npy_save(const char *path, const struct tensor *tensor, struct error *err)
{
    AUTO(element) element = tensor_element(tensor);
    g_autoptr(GString) header = g_string_new("{'descr': ");
    append_type(header, &element);
    g_string_append(header, ", 'fortran_order': False, 'shape': (");
    for (int i = 0; i < tensor->dimensions; i++)
        g_string_append_printf(header, "%s%" PRId64, i ? ", " : "", tensor->shape[i]);
    g_string_append(header, tensor->dimensions == 1 ? ",), }" : "), }");
    /* Version 3 allows UTF-8 and long headers; version 1 is the one that every reader knows. */
    bool modern = header->len > UINT16_MAX - HEADER_ALIGNMENT || !g_str_is_ascii(header->str);
    size_t prefix = LENGTH_AT + (modern ? 4 : 2);
    size_t start = (prefix + header->len + HEADER_ALIGNMENT) / HEADER_ALIGNMENT * HEADER_ALIGNMENT;
    g_autofree char *bytes = g_malloc0(start + tensor->size);
    memcpy(bytes, modern ? MAGIC "\3" : MAGIC "\1", LENGTH_AT);
    memcpy(bytes + LENGTH_AT, &(uint32_t){GUINT32_TO_LE(start - prefix)}, prefix - LENGTH_AT);
    memset(mempcpy(bytes + prefix, header->str, header->len), ' ', start - prefix - header->len);
    bytes[start - 1] = '\n';
    element_copy(&element, bytes + start, tensor->data, tensor->size);
    return file_write(path, bytes, start + tensor->size, err);
}

/* Reading turns the Python literal in the header into a buffer-protocol format. */
struct header {
    const char *at;
    bool latin1;
    const char *problem; /* where there is more to say than that it is malformed */
    size_t fields;
    bool fortran_order;
};

static bool take(struct header *header, const char *token)
{
    header->at += strspn(header->at, " \t\r\n");
    if (!g_str_has_prefix(header->at, token))
        return false;
    header->at += strlen(token);
    return true;
}

/* What follows a backslash. 0 for what repr() does not write, and for a NUL. */
static unsigned long read_escape(struct header *header)
{
    static const char letters[] = "ntr\\'\"", meanings[] = "\n\t\r\\'\"";
    char letter = *header->at, digits[9] = {0};
    size_t length = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    const char *simple = letter ? strchr(letters, letter) : NULL;
    if (!simple && (!length || strspn(header->at + 1, "0123456789abcdefABCDEF") < length))
        return 0;
    memcpy(digits, header->at + 1, length);
    header->at += 1 + length;
    return simple ? (unsigned char)meanings[simple - letters] : strtoul(digits, NULL, 16);
}

/* A quoted string as UTF-8, or NULL. */
static char *read_string(struct header *header)
{
    if (!take(header, "'") && !take(header, "\""))
        return NULL;
    char quote = header->at[-1];
    g_autoptr(GString) text = g_string_new("");
    while (*header->at != quote) {
        unsigned char byte = (unsigned char)*header->at;
        header->at += byte != 0;
        unsigned long code = byte == '\\' ? read_escape(header) : byte;
        if (!code || code > 0x10ffff)
            return NULL;
        if (byte == '\\' || header->latin1)
            g_string_append_unichar(text, (gunichar)code);
        else
            g_string_append_c(text, (char)byte);
    }
    header->at++;
    return g_strdup(text->str);
}

static bool refuse(struct header *header, const char *problem)
{
    header->problem = problem;
    return false;
}

static bool read_shape(struct header *header, struct tensor *shape)
{
    shape->dimensions = 0;
    if (!take(header, "("))
        return false;
    while (!take(header, ")")) {
        size_t digits = strspn(header->at, "0123456789");
        if (!digits || digits > 18)
            return false;
        if (shape->dimensions == MAX_DIMENSIONS)
            return refuse(header, "it has too many dimensions");
        shape->shape[shape->dimensions++] = strtoll(header->at, (char **)&header->at, 10);
        take(header, "L");
        if (!take(header, ","))
            return take(header, ")");
    }
    return true;
}

static const char *number_code(const char *type)
{
    static const char *const codes[][2] = {
        {"b1", "?"},  {"i1", "b"},  {"u1", "B"},   {"i2", "h"},   {"u2", "H"}, {"i4", "i"},
        {"u4", "I"},  {"i8", "q"},  {"u8", "Q"},   {"f2", "e"},   {"f4", "f"}, {"f8", "d"},
        {"f16", "g"}, {"c8", "Zf"}, {"c16", "Zd"}, {"c32", "Zg"}, {"M8", "q"}, {"m8", "q"},
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (g_str_has_prefix(type, codes[i][0]) && strchr("[", type[strlen(codes[i][0])]))
            return codes[i][1];
    return NULL;
}

/* Appends the type to `format`, and gives the size of its items. */
static bool read_plain_type(struct header *header, GString *format, size_t *size)
{
    g_autofree char *text = read_string(header);
    if (!text)
        return false;
    bool ordered = text[0] && strchr("<>|=", text[0]);
    int order = ordered && text[0] != '|' ? text[0] : '=';
    const char *name = text + ordered, *code = number_code(name);
    size_t digits = *name ? strspn(name + 1, "0123456789") : 0;
    size_t length = digits && digits < 13 ? strtoull(name + 1, NULL, 10) : 0;
    if (!code && !(digits && digits < 13 && !name[1 + digits] && strchr("SUV", *name)))
        return refuse(header, *name == 'O' ? "it holds pickled Python objects" : "its data type is unknown");
    if (code)
        g_string_append_printf(format, "%c%s", order, code);
    else if (*name == 'V')
        g_string_append_printf(format, "%c%zux", order, length);
    else
        g_string_append_printf(format, "%c%zu%c", order, length, *name == 'S' ? 's' : 'w');
    *size = *name == 'U' ? 4 * length : length;
    return true;
}

static bool read_type(struct header *header, GString *format, size_t *size, int depth);

/* ('name', type) or ('name', type, shape), added to a record's format and size. */
static bool read_field(struct header *header, GString *format, size_t *size, int depth)
{
    if (++header->fields > MAX_FIELDS)
        return refuse(header, "its records have too many fields");
    if (depth >= MAX_FIELD_DEPTH)
        return refuse(header, "its records are nested too deeply");
    struct tensor field = {0};
    g_autoptr(GString) type = g_string_new("");
    g_autofree char *name = take(header, "(") ? read_string(header) : NULL;
    bool ok = name && !strchr(name, ':') && take(header, ",") &&
              read_type(header, type, &field.item_size, depth + 1) &&
              (!take(header, ",") || read_shape(header, &field)) && take(header, ")");
    for (int i = 0; ok && i < field.dimensions; i++) {
        ok = !__builtin_mul_overflow(field.item_size, field.shape[i], &field.item_size);
        g_string_append_printf(format, "%c%" PRId64 "%s", i ? ',' : '(', field.shape[i],
                               i + 1 == field.dimensions ? ")" : "");
    }
    if (ok)
        g_string_append_printf(format, *name ? "%s:%s:" : "%s%s", type->str, name);
    return ok && !__builtin_add_overflow(*size, field.item_size, size);
}

static bool read_type(struct header *header, GString *format, size_t *size, int depth)
{
    if (!take(header, "["))
        return read_plain_type(header, format, size);
    g_string_append(format, "T{");
    while (!take(header, "]")) {
        if (!read_field(header, format, size, depth))
            return false;
        take(header, ",");
    }
    g_string_append(format, "}");
    return true;
}

static bool read_header(struct header *header, struct tensor *tensor)
{
    g_autoptr(GString) format = g_string_new("");
    bool ok = take(header, "{"), has_shape = false;
    while (ok && !take(header, "}")) {
        g_autofree char *key = read_string(header);
        if (!key || !take(header, ":"))
            return false;
        if (text_equals(key, "descr")) {
            ok = !format->len && read_type(header, format, &tensor->item_size, 0);
        } else if (text_equals(key, "shape")) {
            ok = has_shape = read_shape(header, tensor);
        } else {
            header->fortran_order = take(header, "True");
            ok = text_equals(key, "fortran_order") && (header->fortran_order || take(header, "False"));
        }
        take(header, ",");
    }
    bool is_bfloat = text_equals(format->str, HOST_IS_BIG_ENDIAN ? "T{>H:bfloat16:}" : "T{<H:bfloat16:}");
    tensor->format = g_strdup(is_bfloat ? "bfloat16" : format->str);
    return ok && has_shape && format->len;
}

/* In Fortran's order the first axis varies fastest. */
static void copy_transposed(struct tensor *tensor, const struct tensor *source)
{
    for (size_t item = 0; item * tensor->item_size < tensor->size; item++) {
        size_t from = 0, rest = item;
        for (int i = tensor->dimensions - 1; i >= 0; i--) {
            from = from * (size_t)tensor->shape[i] + rest % (size_t)tensor->shape[i];
            rest /= (size_t)tensor->shape[i];
        }
        memcpy(tensor_at(tensor, item), tensor_at(source, from), tensor->item_size);
    }
}

bool npy_parse(const void *file, size_t size, struct tensor *tensor, struct error *err)
{
    const unsigned char *bytes = file;
    *tensor = (struct tensor){0};
    if (size < LENGTH_AT + 4 || memcmp(bytes, MAGIC, VERSION_AT) != 0)
        return error_set(err, "not a .npy file%s", file_kind_hint(bytes, size));
    int version = bytes[VERSION_AT];
    if (version < 1 || version > 3)
        return error_set(err, ".npy version %d is not one that this gilroy reads (1 to 3)", version);
    size_t prefix = LENGTH_AT + (version == 1 ? 2 : 4), length = 0;
    for (size_t i = prefix; i > LENGTH_AT; i--)
        length = length << 8 | bytes[i - 1];
    if (length > size - prefix || length > MAX_NPY_HEADER)
        return error_set(err, "the .npy header is cut short, or longer than %s",
                         text_bytes(MAX_NPY_HEADER).text);
    g_autofree char *text = g_strndup((const char *)bytes + prefix, length);
    struct header header = {text, version < 3, .problem = "its header is malformed"};
    AUTO(tensor) read = {.size = size - prefix - length};
    if (!read_header(&header, &read))
        return error_set(err, "cannot read this .npy file: %s", header.problem);
    struct tensor in_file = read;
    in_file.data = (void *)(bytes + prefix + length);
    if (!tensor_is_consistent(&in_file))
        return error_set(err, "its %zu bytes of data do not match the shape in its header", read.size);
    *tensor = tensor_copy(&in_file);
    if (header.fortran_order)
        copy_transposed(tensor, &in_file);
    return true;
}

bool npy_load(const char *path, struct tensor *tensor, struct error *err)
{
    size_t size = 0;
    struct error cause;
    *tensor = (struct tensor){0};
    g_autofree char *bytes = file_read(path, MAX_NPY_BYTES, &size, err);
    return bytes && (npy_parse(bytes, size, tensor, &cause) || error_set(err, "%s: %s", path, cause.message));
}
