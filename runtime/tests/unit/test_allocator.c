#include "tests/unit/support.h"

static struct error error;

START_TEST(a_returned_block_serves_the_next_request_of_its_bin)
{
    struct block *first = allocator_take(DEVICE_CPU, 1000, &error);
    allocator_give(DEVICE_CPU, first);
    ck_assert_uint_eq(allocator_stats(DEVICE_CPU).cached, 1024);
    ck_assert_ptr_eq(allocator_take(DEVICE_CPU, 1024, &error), first);
    ck_assert_uint_eq(allocator_stats(DEVICE_CPU).cached, 0);
    allocator_give(DEVICE_CPU, first);
}
END_TEST

START_TEST(blocks_are_aligned_and_waste_at_most_a_fifth)
{
    for (size_t bytes = 512; bytes < 1 << 20; bytes += bytes / 7) {
        struct block *block = allocator_take(DEVICE_CPU, bytes, &error);
        size_t size = allocator_stats(DEVICE_CPU).in_use;
        ck_assert_uint_ge(size, bytes);
        ck_assert_uint_le(size - bytes, size / 5);
        ck_assert_uint_eq((uintptr_t)block->data % 256, 0);
        allocator_give(DEVICE_CPU, block);
    }
}
END_TEST

START_TEST(a_full_device_gives_up_its_cache_before_it_fails)
{
    allocator_set_capacity(DEVICE_CPU, 4096);
    allocator_give(DEVICE_CPU, allocator_take(DEVICE_CPU, 2048, &error));
    struct block *block = allocator_take(DEVICE_CPU, 4096, &error);
    ck_assert_ptr_nonnull(block);
    ck_assert_uint_eq(allocator_stats(DEVICE_CPU).cached, 0);

    ck_assert_ptr_null(allocator_take(DEVICE_CPU, 1, &error));
    ck_assert_str_eq(error.message, "out of memory: cannot allocate 1 bytes on cpu (4096 bytes in use)");
    allocator_give(DEVICE_CPU, block);
    allocator_set_capacity(DEVICE_CPU, 0);
}
END_TEST

START_TEST(a_request_beyond_every_bin_is_out_of_memory)
{
    ck_assert_ptr_null(allocator_take(DEVICE_CPU, SIZE_MAX, &error));
    ck_assert_int_eq(error.kind, ERROR_MEMORY);
}
END_TEST

void add_allocator_tests(TCase *tests)
{
    tcase_add_test(tests, a_returned_block_serves_the_next_request_of_its_bin);
    tcase_add_test(tests, blocks_are_aligned_and_waste_at_most_a_fifth);
    tcase_add_test(tests, a_full_device_gives_up_its_cache_before_it_fails);
    tcase_add_test(tests, a_request_beyond_every_bin_is_out_of_memory);
}
