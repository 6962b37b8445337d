/* Any file is refused, or gives a consistent tensor that can be compared. */
#include "compare/compare.h"
#include "compare/npy.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct tensor tensor;
    if (!npy_parse(data, size, &tensor, &err))
        return 0;
    fuzz_require(tensor_is_consistent(&tensor), "an inconsistent tensor");
    struct tensor changed = tensor_copy(&tensor);
    if (changed.size)
        *(uint8_t *)changed.data ^= 1;
    compare_tensors(&tensor, &changed, TOLERANCE_DEFAULT);
    free(npy_describe_type(tensor.format, tensor.item_size));
    tensor_free(&changed);
    tensor_free(&tensor);
    return 0;
}
