#include "evidence/stripped.h"
#include "tests/unit/unit.h"
#include "util/seeds.h"

enum { ROUNDS = 100, DAMAGED_BYTES = 40, HEADERS_SIZE = 1024 };

extern const char __executable_start[]; /* NOLINT(bugprone-reserved-identifier) */

static int64_t start_in(char *bytes, size_t size, int64_t offset)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(bytes, size);
    AUTO_OBJECT struct frame *frame = NEW(frame, "own.abi3.so", .offset = offset);
    stripped_describe(elf, frame);
    elf_end(elf);
    return frame->start;
}

START_TEST(function_begins_where_its_symbol_does_and_damage_gives_no_later_start)
{
    g_autofree char *whole = NULL;
    size_t size;
    ck_assert(g_file_get_contents("/proc/self/exe", &whole, &size, NULL));
    int64_t start = (int64_t)((uintptr_t)stripped_describe - (uintptr_t)__executable_start);
    ck_assert_int_eq(start_in(whole, size, start + 9), start);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        size_t kept = round % 2 ? size : hash_mix(round, 0) % size + 1;
        g_autofree char *damaged = memcpy(g_malloc(kept), whole, kept);
        for (uint64_t i = 1; i <= DAMAGED_BYTES; i++)
            damaged[hash_mix(round, i) % (i % 8 ? kept : MIN(kept, HEADERS_SIZE))] = (char)hash_mix(i, round);
        ck_assert_int_le(start_in(damaged, kept, start + 9), start + 9);
    }
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, function_begins_where_its_symbol_does_and_damage_gives_no_later_start);
}
