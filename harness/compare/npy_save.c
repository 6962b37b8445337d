/* npy_save.c: writes .npy files. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compare/element.h"
#include "compare/npy.h"
#include "util/files.h"

enum { HEADER_ALIGNMENT = 64 };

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
