#include "compare/tensor.h"

#include "compare/format.h"

bool tensor_is_consistent(const struct tensor *tensor)
{
    if (!tensor->format || tensor->dimensions < 0 || tensor->dimensions > MAX_DIMENSIONS)
        return false;
    /* Empty axes are left out of the product, so that no part of it can overflow either. */
    int64_t count = 1, bytes = 0;
    bool empty = false;
    for (int i = 0; i < tensor->dimensions; i++) {
        int64_t length = tensor->shape[i];
        empty |= length == 0;
        if (length < 0 || __builtin_mul_overflow(count, length ? length : 1, &count))
            return false;
    }
    if (__builtin_mul_overflow(count, tensor->item_size, &bytes))
        return false;
    return tensor->size == (empty ? 0 : (uint64_t)bytes) && (tensor->data || !tensor->size);
}

size_t tensor_count(const struct tensor *tensor)
{
    size_t count = 1;
    for (int i = 0; i < tensor->dimensions; i++)
        count *= (size_t)tensor->shape[i];
    return count;
}

bool tensor_same_shape(const struct tensor *left, const struct tensor *right)
{
    return left->dimensions == right->dimensions &&
           memcmp(left->shape, right->shape, (size_t)left->dimensions * sizeof *left->shape) == 0;
}

struct element tensor_element(const struct tensor *tensor)
{
    return format_parse(tensor->format, tensor->item_size);
}

char *tensor_describe_shape(const struct tensor *tensor)
{
    GString *text = g_string_new("[");
    for (int i = 0; i < tensor->dimensions; i++)
        g_string_append_printf(text, "%s%" PRId64, i ? ", " : "", tensor->shape[i]);
    return g_string_free(g_string_append_c(text, ']'), false);
}

char *tensor_describe(const struct tensor *tensor)
{
    AUTO(element) element = tensor_element(tensor);
    g_autofree char *type = element_describe(&element), *shape = tensor_describe_shape(tensor);
    return tensor->dimensions ? g_strdup_printf("%s %s", type, shape) : g_strdup(type);
}

struct tensor tensor_copy(const struct tensor *tensor)
{
    struct tensor copy = *tensor;
    copy.format = g_strdup(tensor->format);
    copy.data = g_malloc(tensor->size + 1);
    if (tensor->size)
        memcpy(copy.data, tensor->data, tensor->size);
    return copy;
}

void tensor_free(struct tensor *tensor)
{
    free(tensor->format);
    free(tensor->data);
    *tensor = (struct tensor){0};
}
