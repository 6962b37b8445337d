/* element.h: the type of a tensor's items, and the values of that type. Pure. */
#ifndef GILROY_COMPARE_ELEMENT_H
#define GILROY_COMPARE_ELEMENT_H

#include "protocol/limits.h"
#include "util/text.h"

#define HOST_IS_BIG_ENDIAN (G_BYTE_ORDER == G_BIG_ENDIAN)

/* Numbers come first. */
enum element_kind {
    ELEMENT_BOOL,
    ELEMENT_SIGNED,
    ELEMENT_UNSIGNED,
    ELEMENT_FLOAT,
    ELEMENT_BFLOAT,
    ELEMENT_COMPLEX,
    ELEMENT_BYTES,   /* a string of bytes, padded with NULs */
    ELEMENT_UNICODE, /* likewise, of UCS-4 */
    ELEMENT_OPAQUE,  /* anything else */
    ELEMENT_RECORD,
};

struct element {
    enum element_kind kind;
    size_t size;  /* of one value */
    bool swapped; /* not in this machine's byte order */
    struct element *fields;
    size_t field_count;
    /* As a field of a record: */
    char *name;
    size_t offset;
    size_t count; /* the product of `shape` */
    int dimensions;
    size_t shape[MAX_FIELD_DIMENSIONS];
};

void element_free(struct element *element);

static inline bool element_is_number(const struct element *element)
{
    return element->kind <= ELEMENT_COMPLEX;
}

/* Bool too. */
static inline bool element_is_integer(const struct element *element)
{
    return element->kind <= ELEMENT_UNSIGNED;
}

/* Byte order, padding and the width of strings do not count. With `any_number`, nor does a number's type. */
bool element_same(const struct element *left, const struct element *right, bool any_number);
/* "float32", "{id: int32, mass: float32}". The caller frees it. */
char *element_describe(const struct element *element);

/* Holds every 64-bit integer exactly. */
struct number {
    long double real, imaginary;
};
long double number_modulus(struct number number);
/* Like infinities agree, and so do NaNs; from anything else they are infinitely far. */
long double number_gap(struct number one, struct number other);

struct number element_read(const struct element *element, const void *at);
uint32_t element_read_character(const struct element *element, const void *at, size_t index);
/* For unsigned integers of up to 16 bits, and floats of up to 32 bits from 0 to 1. Rounds to nearest. */
void element_write(const struct element *element, void *at, double value);
/* Copies the values that fill `bytes`, but for their padding, which in `to` is left alone. */
void element_copy(const struct element *element, char *to, const char *from, size_t bytes);
/* One value for a message, which the caller frees. Of a long string, it shows the part around `focus`. */
char *element_show(const struct element *element, const void *at, size_t focus);

#endif
