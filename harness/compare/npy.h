/* npy.h: tensors in NumPy's .npy format. Nothing is ever unpickled.
 * NumPy has no bfloat16, so it is stored as records of one field: [('bfloat16', '<u2')]. */
#ifndef GILROY_COMPARE_NPY_H
#define GILROY_COMPARE_NPY_H

#include "compare/tensor.h"

/* The type as a .npy header gives it, which the caller frees: '<f4' in its quotes, or a list of fields. */
char *npy_describe_type(const char *format, size_t item_size);
/* Atomic. Padding is written as zeros, so equal tensors give equal files. */
bool npy_save(const char *path, const struct tensor *tensor, struct error *err);

/* The caller frees the tensor, which is zeroed on failure. Errors of npy_parse give the cause alone. */
bool npy_load(const char *path, struct tensor *tensor, struct error *err);
bool npy_parse(const void *file, size_t size, struct tensor *tensor, struct error *err);

#endif
