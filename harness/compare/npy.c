#include "compare/npy.h"

#include "compare/element.h"
#include "util/files.h"

enum { HEADER_ALIGNMENT = 64, MAX_HEADER_BYTES = 1 << 20 };

static void append_name(char **text, const char *name)
{
    text_extend(text, "'");
    for (; *name; name++) {
        bool special = (unsigned char)*name < ' ' || *name == '\'' || *name == '\\';
        text_extend(text, special ? "\\x%02x" : "%c", (unsigned char)*name);
    }
    text_extend(text, "'");
}

static void append_type(char **text, const struct element *element);

static void append_record(char **text, const struct element *record)
{
    size_t end = 0;
    text_extend(text, "[");
    for (size_t i = 0; i < record->field_count; i++) {
        const struct element *field = &record->fields[i];
        text_extend(text, "%s", i ? ", " : "");
        if (field->offset > end)
            text_extend(text, "('', '|V%zu'), ", field->offset - end);
        text_extend(text, "(");
        append_name(text, field->name);
        text_extend(text, ", ");
        append_type(text, field);
        for (int j = 0; j < field->dimensions; j++)
            text_extend(text, "%s%zu,", j ? " " : ", (", field->shape[j]);
        text_extend(text, field->dimensions ? "))" : ")");
        end = field->offset + field->size * field->count;
    }
    if (record->size > end)
        text_extend(text, "%s('', '|V%zu')", record->field_count ? ", " : "", record->size - end);
    text_extend(text, "]");
}

static void append_type(char **text, const struct element *element)
{
    static const char letters[] = "biuf?cSUV"; /* by kind */
    bool ordered = element->kind == ELEMENT_UNICODE || (element_is_number(element) && element->size > 1);
    int order = !ordered ? '|' : element->swapped != HOST_IS_BIG_ENDIAN ? '>' : '<';
    if (element->kind == ELEMENT_RECORD)
        append_record(text, element);
    else if (element->kind == ELEMENT_BFLOAT)
        text_extend(text, "[('bfloat16', '%cu2')]", order);
    else if (element->kind == ELEMENT_COMPLEX && element->size == 4)
        text_extend(text, "[('real', '%cf2'), ('imag', '%cf2')]", order, order);
    else
        text_extend(text, "'%c%c%zu'", order, letters[element->kind],
                    element->size / (element->kind == ELEMENT_UNICODE ? 4 : 1));
}

char *npy_describe_type(const char *format, size_t item_size)
{
    struct element element = element_parse(format, item_size);
    char *text = NULL;
    append_type(&text, &element);
    element_free(&element);
    return text;
}

static char *make_header(const struct tensor *tensor)
{
    char *type = npy_describe_type(tensor->format, tensor->item_size);
    char *header = g_strdup_printf("{'descr': %s, 'fortran_order': False, 'shape': (", type);
    for (int i = 0; i < tensor->dimensions; i++)
        text_extend(&header, "%s%" PRId64, i ? ", " : "", tensor->shape[i]);
    text_extend(&header, "%s), }", tensor->dimensions == 1 ? "," : "");
    free(type);
    return header;
}

static void copy_values(unsigned char *to, const struct tensor *tensor)
{
    struct element element = element_parse(tensor->format, tensor->item_size);
    bool padded =
        element.kind == ELEMENT_RECORD || (element_is_number(&element) && element.size > sizeof(double));
    for (size_t at = 0; padded && at < tensor->size; at += tensor->item_size)
        element_copy(&element, to + at, (const char *)tensor->data + at);
    if (!padded && tensor->size)
        memcpy(to, tensor->data, tensor->size);
    element_free(&element);
}

bool npy_save(const char *path, const struct tensor *tensor, struct error *err)
{
    char *header = make_header(tensor);
    size_t length = strlen(header);
    /* Version 3 allows UTF-8 and long headers; version 1 is the one that every reader knows. */
    bool modern = length > UINT16_MAX - HEADER_ALIGNMENT;
    for (size_t i = 0; i < length; i++)
        modern |= (unsigned char)header[i] > 127;
    size_t magic = sizeof NPY_MAGIC - 1, prefix = magic + (modern ? 6 : 4);
    size_t start = (prefix + length + HEADER_ALIGNMENT) / HEADER_ALIGNMENT * HEADER_ALIGNMENT;
    unsigned char *bytes = xcalloc(start + tensor->size, 1);
    memcpy(bytes, NPY_MAGIC, magic);
    bytes[magic] = modern ? 3 : 1;
    for (size_t i = magic + 2; i < prefix; i++)
        bytes[i] = (unsigned char)((start - prefix) >> 8 * (i - magic - 2));
    memset(mempcpy(bytes + prefix, header, length), ' ', start - prefix - length);
    bytes[start - 1] = '\n';
    copy_values(bytes + start, tensor);
    bool ok = file_write(path, bytes, start + tensor->size, err);
    free(bytes);
    free(header);
    return ok;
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

static char *put_character(char *to, unsigned long code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *to++ = (char)(leads[trailing] | code >> 6 * trailing);
    while (trailing--)
        *to++ = (char)(0x80 | (code >> 6 * trailing & 63));
    return to;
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
    const char *close = header->at;
    while (*close && *close != quote)
        close += *close == '\\' && close[1] ? 2 : 1;
    if (!*close)
        return NULL;
    char *text = xcalloc((size_t)(close - header->at) + 1, 2), *end = text;
    while (header->at < close) {
        unsigned char byte = (unsigned char)*header->at++;
        unsigned long code = byte == '\\' ? read_escape(header) : byte;
        if (!code || code > 0x10ffff) {
            free(text);
            return NULL;
        }
        if (byte == '\\' || header->latin1)
            end = put_character(end, code);
        else
            *end++ = (char)byte;
    }
    header->at++;
    return text;
}

static bool read_shape(struct header *header, struct tensor *shape)
{
    shape->dimensions = 0;
    if (!take(header, "("))
        return false;
    while (!take(header, ")")) {
        size_t digits = strspn(header->at, "0123456789");
        if (!digits || digits > 18 || shape->dimensions == TENSOR_MAX_DIMENSIONS)
            return false;
        shape->shape[shape->dimensions++] = strtoll(header->at, NULL, 10);
        header->at += digits;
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

/* Types are read into a tensor's `format` and `item_size`. */
static bool read_plain_type(struct header *header, struct tensor *type)
{
    char *text = read_string(header);
    if (!text)
        return false;
    bool ordered = text[0] && strchr("<>|=", text[0]);
    int order = ordered && text[0] != '|' ? text[0] : '=';
    const char *name = text + ordered, *code = number_code(name);
    size_t digits = *name ? strspn(name + 1, "0123456789") : 0;
    type->item_size = digits && digits < 13 ? strtoull(name + 1, NULL, 10) : 0;
    if (code)
        type->format = g_strdup_printf("%c%s", order, code);
    else if (digits && digits < 13 && !name[1 + digits] && strchr("SUV", *name))
        type->format = g_strdup_printf("%c%zu%c", order, type->item_size,
                                       *name == 'S'   ? 's'
                                       : *name == 'U' ? 'w'
                                                      : 'x');
    else
        header->problem = *name == 'O' ? "it holds pickled Python objects" : "its data type is unknown";
    type->item_size *= *name == 'U' ? 4 : 1;
    free(text);
    return type->format;
}

static bool read_type(struct header *header, struct tensor *type, int depth);

/* ('name', type) or ('name', type, shape), added to `record`. */
static bool read_field(struct header *header, struct tensor *record, int depth)
{
    struct tensor field = {0};
    char *name = ++header->fields <= ELEMENT_MAX_FIELDS && take(header, "(") ? read_string(header) : NULL;
    bool ok = name && !strchr(name, ':') && take(header, ",") && read_type(header, &field, depth + 1) &&
              (!take(header, ",") || read_shape(header, &field)) && take(header, ")");
    for (int i = 0; ok && i < field.dimensions; i++) {
        ok = !__builtin_mul_overflow(field.item_size, field.shape[i], &field.item_size);
        text_extend(&record->format, "%c%lld%s", i ? ',' : '(', (long long)field.shape[i],
                    i + 1 == field.dimensions ? ")" : "");
    }
    ok = ok && !__builtin_add_overflow(record->item_size, field.item_size, &record->item_size);
    if (ok)
        text_extend(&record->format, *name ? "%s:%s:" : "%s%s", field.format, name);
    free(field.format);
    free(name);
    return ok;
}

static bool read_type(struct header *header, struct tensor *type, int depth)
{
    if (!take(header, "["))
        return read_plain_type(header, type);
    type->format = g_strdup("T{");
    while (!take(header, "]")) {
        if (depth >= ELEMENT_MAX_DEPTH || !read_field(header, type, depth))
            return false;
        take(header, ",");
    }
    text_extend(&type->format, "}");
    return true;
}

static bool read_header(struct header *header, struct tensor *tensor)
{
    bool ok = take(header, "{"), has_shape = false;
    while (ok && !take(header, "}")) {
        char *key = read_string(header);
        ok = key && take(header, ":");
        if (ok && strcmp(key, "descr") == 0) {
            ok = !tensor->format && read_type(header, tensor, 0);
        } else if (ok && strcmp(key, "shape") == 0) {
            ok = has_shape = read_shape(header, tensor);
        } else if (ok) {
            header->fortran_order = take(header, "True");
            ok = strcmp(key, "fortran_order") == 0 && (header->fortran_order || take(header, "False"));
        }
        take(header, ",");
        free(key);
    }
    return ok && has_shape && tensor->format;
}

static void copy_transposed(struct tensor *tensor, const char *from)
{
    size_t strides[TENSOR_MAX_DIMENSIONS], stride = tensor->item_size;
    for (int i = tensor->dimensions - 1; i >= 0; i--) {
        strides[i] = stride;
        stride *= (size_t)tensor->shape[i];
    }
    for (size_t item = 0; item * tensor->item_size < tensor->size; item++) {
        size_t to = 0, rest = item;
        for (int i = 0; i < tensor->dimensions; i++) {
            to += rest % (size_t)tensor->shape[i] * strides[i];
            rest /= (size_t)tensor->shape[i];
        }
        memcpy((char *)tensor->data + to, from + item * tensor->item_size, tensor->item_size);
    }
}

/* Fills all but the data, which is the last `tensor->size` bytes. */
static bool parse_header(const unsigned char *bytes, size_t size, struct tensor *tensor, bool *fortran_order,
                         struct error *err)
{
    size_t magic = sizeof NPY_MAGIC - 1, length = 0;
    if (size < magic + 6 || memcmp(bytes, NPY_MAGIC, magic) != 0)
        return error_set(err, "not a .npy file%s", file_kind_hint(bytes, size));
    int version = bytes[magic];
    if (version < 1 || version > 3)
        return error_set(err, ".npy version %d is not one that this gilroy reads (1 to 3)", version);
    size_t prefix = magic + (version == 1 ? 4 : 6);
    for (size_t i = prefix; i > magic + 2; i--)
        length = length << 8 | bytes[i - 1];
    if (length > size - prefix || length > MAX_HEADER_BYTES)
        return error_set(err, "the .npy header is cut short, or longer than %s",
                         text_bytes(MAX_HEADER_BYTES).text);
    char *text = g_strdup_printf("%.*s", (int)length, bytes + prefix);
    struct header header = {text, version < 3, .problem = "its header is malformed"};
    bool ok = read_header(&header, tensor);
    free(text);
    if (!ok)
        return error_set(err, "cannot read this .npy file: %s", header.problem);
    *fortran_order = header.fortran_order;
    tensor->size = size - prefix - length;
    struct tensor whole = *tensor;
    whole.data = (void *)bytes;
    if (!tensor_is_consistent(&whole))
        return error_set(err, "its %zu bytes of data do not match the shape in its header", tensor->size);
    if (strcmp(tensor->format, HOST_IS_BIG_ENDIAN ? "T{>H:bfloat16:}" : "T{<H:bfloat16:}") == 0) {
        free(tensor->format);
        tensor->format = g_strdup("bfloat16");
    }
    return true;
}

bool npy_parse(const void *bytes, size_t size, struct tensor *tensor, struct error *err)
{
    bool fortran_order = false;
    *tensor = (struct tensor){0};
    if (!parse_header(bytes, size, tensor, &fortran_order, err)) {
        tensor_free(tensor);
        return false;
    }
    const char *data = (const char *)bytes + size - tensor->size;
    tensor->data = g_malloc(tensor->size + 1);
    if (fortran_order)
        copy_transposed(tensor, data);
    else
        memcpy(tensor->data, data, tensor->size);
    return true;
}

bool npy_load(const char *path, struct tensor *tensor, struct error *err)
{
    size_t size = 0;
    struct error cause;
    *tensor = (struct tensor){0};
    char *bytes = file_read(path, NPY_MAX_BYTES, &size, err);
    bool ok =
        bytes && (npy_parse(bytes, size, tensor, &cause) || error_set(err, "%s: %s", path, cause.message));
    free(bytes);
    return ok;
}
