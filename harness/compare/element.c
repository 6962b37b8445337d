#include "compare/element.h"

#include <float.h>
#include <math.h>

#include "protocol/limits.h"

/* The x87's 80 bits are stored in 12 or 16 bytes. */
#define LONG_DOUBLE_BYTES (LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))

void element_free(struct element *element)
{
    for (size_t i = 0; i < element->field_count; i++)
        element_free(&element->fields[i]);
    free(element->fields);
    free(element->name);
    *element = (struct element){0};
}

bool element_same(const struct element *left, const struct element *right, bool any_number)
{
    if (any_number && element_is_number(left) && element_is_number(right))
        return true;
    if (left->kind != right->kind || left->field_count != right->field_count)
        return false;
    for (size_t i = 0; i < left->field_count; i++) {
        const struct element *one = &left->fields[i], *other = &right->fields[i];
        if (strcmp(one->name, other->name) != 0 || one->dimensions != other->dimensions ||
            memcmp(one->shape, other->shape, sizeof one->shape) != 0 || !element_same(one, other, any_number))
            return false;
    }
    return left->size == right->size || (!element_is_number(left) && left->kind != ELEMENT_OPAQUE);
}

char *element_describe(const struct element *element)
{
    static const char *const names[] = {"bool",       "int%zu", "uint%zu", "float%zu", "bfloat%zu",
                                        "complex%zu", "bytes",  "str",     "void%zu"};
    if (element->kind != ELEMENT_RECORD)
        return g_strdup_printf(names[element->kind], element->size * 8);
    GString *text = g_string_new("{");
    for (size_t i = 0; i < element->field_count; i++) {
        const struct element *field = &element->fields[i];
        g_autofree char *type = element_describe(field);
        g_string_append_printf(text, "%s%s: %s", i ? ", " : "", field->name, type);
        for (int j = 0; j < field->dimensions; j++)
            g_string_append_printf(text, "[%zu]", field->shape[j]);
    }
    return g_string_free(g_string_append_c(text, '}'), false);
}

union scalar {
    unsigned char bytes[sizeof(long double)];
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    long double wide;
};

static void move_bytes(unsigned char *to, const unsigned char *from, size_t size, bool swapped)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[swapped ? size - 1 - i : i];
}

static float half_to_float(uint16_t bits)
{
    uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    union scalar wide = {.u32 = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13};
    float magnitude = exponent ? wide.f32 : (float)fraction * 0x1p-24F;
    return bits >> 15 ? -magnitude : magnitude;
}

/* For 0 to 1, which is all that a picture holds. */
static uint16_t half_from_share(double value)
{
    int exponent = value < 0x1p-14 ? -14 : ilogb(value);
    return (uint16_t)((exponent + 14) * 1024L + lrint(ldexp(value, 10 - exponent)));
}

static long double read_part(enum element_kind kind, const void *at, size_t size, bool swapped)
{
    if (kind == ELEMENT_FLOAT && size == sizeof(float) && !swapped) {
        float common;
        memcpy(&common, at, sizeof common);
        return common;
    }
    union scalar value = {{0}};
    move_bytes(value.bytes, at, size, swapped);
    if (kind == ELEMENT_BFLOAT)
        return (union scalar){.u32 = (uint32_t)value.u16 << 16}.f32;
    if (kind == ELEMENT_FLOAT)
        return size == 2   ? half_to_float(value.u16)
               : size == 4 ? value.f32
               : size == 8 ? value.f64
                           : value.wide;
    uint64_t bits = size == 1 ? value.bytes[0] : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
    if (kind != ELEMENT_SIGNED)
        return (long double)(kind == ELEMENT_BOOL ? bits != 0 : bits);
    return size == 1 ? (int8_t)bits : size == 2 ? (int16_t)bits : size == 4 ? (int32_t)bits : (int64_t)bits;
}

struct number element_read(const struct element *element, const void *at)
{
    if (element->kind != ELEMENT_COMPLEX)
        return (struct number){read_part(element->kind, at, element->size, element->swapped), 0};
    size_t half = element->size / 2;
    return (struct number){read_part(ELEMENT_FLOAT, at, half, element->swapped),
                           read_part(ELEMENT_FLOAT, (const char *)at + half, half, element->swapped)};
}

long double number_modulus(struct number number)
{
    return number.imaginary == 0 ? fabsl(number.real) : hypotl(number.real, number.imaginary);
}

static long double part_gap(long double expected, long double actual)
{
    if (expected == actual || (isnan(expected) && isnan(actual)))
        return 0;
    return isfinite(expected) && isfinite(actual) ? fabsl(actual - expected) : INFINITY;
}

long double number_gap(struct number one, struct number other)
{
    return number_modulus(
        (struct number){part_gap(one.real, other.real), part_gap(one.imaginary, other.imaginary)});
}

uint32_t element_read_character(const struct element *element, const void *at, size_t index)
{
    size_t width = element->kind == ELEMENT_UNICODE ? 4 : 1;
    if (index >= element->size / width)
        return 0;
    const unsigned char *character = (const unsigned char *)at + index * width;
    return width == 1 ? *character
                      : (uint32_t)read_part(ELEMENT_UNSIGNED, character, width, element->swapped);
}

void element_write(const struct element *element, void *at, double value)
{
    union scalar scalar = {.f32 = (float)value};
    if (element->kind == ELEMENT_BFLOAT)
        scalar.u16 = (uint16_t)((scalar.u32 + 0x7fff + (scalar.u32 >> 16 & 1)) >> 16);
    else if (element->size == 1)
        scalar.bytes[0] = (unsigned char)lrint(value);
    else if (element->size == 2)
        scalar.u16 = element->kind == ELEMENT_FLOAT ? half_from_share(value) : (uint16_t)lrint(value);
    move_bytes(at, scalar.bytes, element->size, element->swapped);
}

void element_copy(const struct element *element, char *to, const char *from, size_t bytes)
{
    size_t part = element->kind == ELEMENT_COMPLEX ? element->size / 2 : element->size;
    if (element->kind == ELEMENT_RECORD) {
        for (size_t i = 0; i < element->field_count; i++) {
            const struct element *field = &element->fields[i];
            for (size_t at = field->offset; at < bytes; at += element->size)
                element_copy(field, to + at, from + at, field->count * field->size);
        }
    } else if (element_is_number(element) && part > sizeof(double)) {
        for (size_t at = element->swapped ? part - LONG_DOUBLE_BYTES : 0; at < bytes; at += part)
            memcpy(to + at, from + at, LONG_DOUBLE_BYTES);
    } else if (bytes) {
        memcpy(to, from, bytes);
    }
}

static char *show_number(const struct element *element, const void *at)
{
    struct number number = element_read(element, at);
    size_t part = element->kind == ELEMENT_COMPLEX ? element->size / 2 : element->size;
    int digits = element_is_integer(element) ? 20 : part <= 2 ? 4 : part == 4 ? 7 : 15;
    if (element->kind == ELEMENT_BOOL)
        return g_strdup(number.real != 0 ? "True" : "False");
    if (element->kind == ELEMENT_COMPLEX)
        return g_strdup_printf("%.*Lg%+.*Lgj", digits, number.real, digits, number.imaginary);
    return isnan(number.real) ? g_strdup("nan") : g_strdup_printf("%.*Lg", digits, number.real);
}

static char *show_string(const struct element *element, const void *at, size_t focus)
{
    size_t length = element->size / (element->kind == ELEMENT_UNICODE ? 4 : 1);
    while (length && !element_read_character(element, at, length - 1))
        length--;
    size_t index = focus > MAX_SHOWN_CHARACTERS / 2 ? focus - MAX_SHOWN_CHARACTERS / 2 : 0;
    g_autoptr(GString) text = g_string_new(index ? "...\"" : "\"");
    for (size_t end = index + MAX_SHOWN_CHARACTERS; index < length && index < end; index++) {
        uint32_t code = element_read_character(element, at, index);
        if (code >= ' ' && code != 0x7f && code < (element->kind == ELEMENT_BYTES ? 0x100 : 0x80))
            g_string_append_c(text, (char)code);
        else
            g_string_append_printf(text,
                                   code < 0x100     ? "\\x%02x"
                                   : code < 0x10000 ? "\\u%04x"
                                                    : "\\U%08x",
                                   code);
    }
    g_string_append(text, index < length ? "\"..." : "\"");
    return text_valid_utf8(text->str, text->len);
}

char *element_show(const struct element *element, const void *at, size_t focus)
{
    if (element_is_number(element))
        return show_number(element, at);
    if (element->kind != ELEMENT_OPAQUE)
        return show_string(element, at, focus);
    size_t index = focus / MAX_SHOWN_BYTES * MAX_SHOWN_BYTES;
    GString *text = g_string_new(index ? "..." : "0x");
    for (size_t end = index + MAX_SHOWN_BYTES; index < element->size && index < end; index++)
        g_string_append_printf(text, "%02x", ((const unsigned char *)at)[index]);
    return g_string_free(g_string_append(text, index < element->size ? "..." : ""), false);
}
