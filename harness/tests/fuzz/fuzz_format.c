/* Whatever format a trial claims, a comparison stays within the data. The first byte is the item size. */
#include "compare/compare.h"
#include "compare/image.h"
#include "compare/npy.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    int64_t side = data[0] <= 16 ? 9 : 1;
    struct tensor one = {fuzz_text(data + 1, size - 1),  data[0], 2, {side, side}, NULL,
                         (size_t)(side * side) * data[0]};
    uint8_t *values = one.data = g_malloc0(one.size + 1);
    for (size_t i = 0; i < one.size; i++)
        values[i] = data[i % size];
    struct tensor other = tensor_copy(&one);
    if (one.size)
        values[one.size - 1] ^= 0x40;
    struct comparison comparison = compare_tensors(&one, &other, TOLERANCE_DEFAULT);
    fuzz_require(g_utf8_validate(comparison.summary, -1, NULL) && comparison.equal == !comparison.summary[0],
                 "a bad summary");
    compare_values(&one, &other, (struct tolerance){-1, -1, -1, -1, 0.5, 3, 1});
    compare_values(&one, &other, (struct tolerance){0, 0, 0.5, .window = -1});
    free(npy_describe_type(one.format, one.item_size));
    if (image_storage(&one, false) != IMAGE_NONE)
        free(image_draw(&one, &one, false).samples);
    tensor_free(&one);
    tensor_free(&other);
    return 0;
}
