/* tensor.h: an output's values, in row-major order with no gaps. A tensor owns its format and data. */
#ifndef GILROY_COMPARE_TENSOR_H
#define GILROY_COMPARE_TENSOR_H

#include "compare/element.h"
#include "protocol/limits.h"

struct tensor {
    char *format; /* as in the buffer protocol ("f", "<q", "Zd", "T{i:id:f:mass:}"), or "bfloat16" */
    size_t item_size;
    int dimensions;
    int64_t shape[MAX_DIMENSIONS];
    void *data;
    size_t size; /* of the data, in bytes */
};

static inline char *tensor_at(const struct tensor *tensor, size_t index)
{
    return (char *)tensor->data + index * tensor->item_size;
}

/* Whether shape, item size and size agree. A tensor from a trial is checked before any other use. */
bool tensor_is_consistent(const struct tensor *tensor);
size_t tensor_count(const struct tensor *tensor);
bool tensor_same_shape(const struct tensor *left, const struct tensor *right);
/* The caller frees what these return: the items' type, "[3, 64, 64]", "float32 [3, 64, 64]", and a copy. */
struct element tensor_element(const struct tensor *tensor);
char *tensor_describe_shape(const struct tensor *tensor);
char *tensor_describe(const struct tensor *tensor);
struct tensor tensor_copy(const struct tensor *tensor);
/* Frees the members and zeroes them. */
void tensor_free(struct tensor *tensor);

#endif
