#include <elf.h>
#include <errno.h>
#include <sys/procfs.h>
#include <sys/syscall.h>

#include "inspect/code_tables.h"
#include "inspect/core.h"
#include "inspect/libraries.h"
#include "tests/unit/unit.h"
#include "util/files.h"
#include "util/seeds.h"

enum { ROUNDS = 2000, RANGES = 12, FIRST_LINE = 5000, HEAP = 0x10000, LIBRARY = 0x20000, TID = 77 };

static void add_byte(GByteArray *table, int64_t value)
{
    g_byte_array_append(table, &(uint8_t){(uint8_t)value}, 1);
}

static void add_range(GByteArray *table, enum line_format format, int64_t units, int64_t step)
{
    if (format == LINES_BY_RANGES) {
        add_byte(table, 2 * units);
        add_byte(table, step);
    } else if (format == LINES_BY_STEPS) {
        add_byte(table, 0);
        add_byte(table, step);
        add_byte(table, 2 * units);
        add_byte(table, 0);
    } else if (step >= 0 && step <= 2) {
        add_byte(table, 128 | (10 + step) << 3 | (units - 1));
        add_byte(table, 127);
        add_byte(table, 127);
    } else {
        int64_t number = step < 0 ? -2 * step + 1 : 2 * step;
        add_byte(table, 128 | 13 << 3 | (units - 1));
        for (; number > 63; number >>= 6)
            add_byte(table, 64 | (number & 63));
        add_byte(table, number);
    }
}

START_TEST(random_line_tables_give_back_each_instructions_line)
{
    uint64_t random = 1;
    for (int round = 0; round < ROUNDS / 10; round++) {
        g_autoptr(GByteArray) table = g_byte_array_new();
        AUTO(numbers) lines = {0};
        for (int64_t i = 0, line = FIRST_LINE; i < RANGES; i++) {
            int64_t units = 1 + (int64_t)random_below(&random, 8);
            int64_t step =
                i % 2 ? (int64_t)random_below(&random, 3) : (int64_t)random_below(&random, 255) - 127;
            add_range(table, (enum line_format)_i, units, step);
            for (line += step; units-- > 0;)
                list_add(&lines, line);
        }
        struct code_table packed = {table->data, table->len};
        list_foreach (line, lines)
            ck_assert_int_eq(code_tables_line(packed, (enum line_format)_i, FIRST_LINE, 2 * (int64_t)line_at),
                             line);
        ck_assert_int_eq(code_tables_line(packed, (enum line_format)_i, FIRST_LINE, -2), FIRST_LINE);
    }
}

START_TEST(handler_keeps_values_only_within_its_range)
{
    /* From instruction 70 for 3, at a depth of 5. */
    const uint8_t bytes[] = {128 | 2, 1, 9, 1 << 1, 128 | 64 | 1, 6, 3, 64 | 2, 0, 5 << 1 | 1};
    struct code_table table = {bytes, sizeof bytes};
    const int64_t expected[][2] = {{2, 0}, {4, 1}, {6, 0}, {138, 0}, {140, 5}, {144, 5}, {146, 0}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_int_eq(code_tables_kept_values(table, expected[i][0]), expected[i][1]);
}

START_TEST(random_bytes_give_no_negative_line_and_are_not_overrun)
{
    uint64_t random = 2;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = 1 + random_below(&random, 40);
        g_autofree uint8_t *bytes = g_malloc(size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)(random_below(&random, 256) | (round % 2 ? 64 : 0));
        struct code_table table = {bytes, size};
        int64_t offset = (int64_t)random_below(&random, 300);
        ck_assert_int_ge(code_tables_line(table, (enum line_format)(round % 3), 1, offset), 0);
        ck_assert_uint_le(code_tables_kept_values(table, offset), INT32_MAX);
    }
}

static void add_note(GByteArray *notes, uint32_t type, const void *bytes, size_t size)
{
    Elf64_Nhdr header = {sizeof "CORE", (uint32_t)size, type};
    g_byte_array_append(notes, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(notes, (const uint8_t *)"CORE\0\0\0", 8);
    g_byte_array_append(notes, bytes, (guint)size);
}

/* One thread, eight bytes of heap, and a mapping of the file "library" from its second page. */
static GByteArray *make_core(void)
{
    struct {
        uint64_t count, unit, start, end, offset;
        char path[256];
    } files = {1, CPU_PAGE, LIBRARY, LIBRARY + CPU_PAGE, 1, ""};
    g_autofree char *path = path_absolute("library"), *padding = g_strnfill(CPU_PAGE, '.'),
                    *contents = g_strconcat(padding, "the file", NULL);
    g_strlcpy(files.path, path, sizeof files.path);
    unit_write("library", contents);
    g_autoptr(GByteArray) notes = g_byte_array_new();
    add_note(notes, NT_PRSTATUS, &(struct elf_prstatus){.pr_pid = TID}, sizeof(struct elf_prstatus));
    add_note(notes, NT_FILE, &files, sizeof files);
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr parts[2];
    } start = {
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_CORE,
         EM_X86_64,
         EV_CURRENT,
         .e_phoff = sizeof start.header,
         .e_phentsize = sizeof *start.parts,
         .e_phnum = 2},
        {{PT_NOTE, .p_offset = sizeof start, .p_filesz = notes->len},
         {PT_LOAD, .p_offset = sizeof start + notes->len, .p_vaddr = HEAP, .p_filesz = 8}},
    };
    GByteArray *core = g_byte_array_append(g_byte_array_new(), (const uint8_t *)&start, sizeof start);
    g_byte_array_append(core, notes->data, notes->len);
    return g_byte_array_append(core, (const uint8_t *)"the heap", 8);
}

static struct target *open_bytes(const uint8_t *bytes, size_t size, struct refusal *refusal)
{
    FILE *file = fopen("core", "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return core_open("core", refusal);
}

START_TEST(core_gives_its_own_memory_and_that_of_its_files)
{
    g_autoptr(GByteArray) core = make_core();
    struct target *target = open_bytes(core->data, core->len, &(struct refusal){.err = IGNORED});
    char text[9] = "";
    ck_assert_int_eq(target->threads.items[0]->tid, TID);
    ck_assert(target_read(target, HEAP, text, 8));
    ck_assert_str_eq(text, "the heap");
    ck_assert(target_read(target, LIBRARY, text, 8));
    ck_assert_str_eq(text, "the file");
    ck_assert(!target_read(target, HEAP + 1, text, 8) && !target_read(target, UINT64_MAX - 3, text, 8));
    target_close(target);
}

START_TEST(core_that_is_cut_anywhere_is_bad_input)
{
    g_autoptr(GByteArray) core = make_core();
    for (size_t size = 0; size < core->len; size++) {
        struct refusal refusal = {.err = IGNORED};
        ck_assert(!open_bytes(core->data, size, &refusal) && refusal.is_bad_input);
        ck_assert(strstr(refusal.err->message, size < sizeof(Elf64_Ehdr) ? "not a core" : "truncated"));
    }
}

START_TEST(randomly_damaged_core_is_refused_or_has_its_mappings_in_order)
{
    uint64_t random = 3;
    int opened = 0;
    g_autoptr(GByteArray) sound = make_core();
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GByteArray) core = g_byte_array_append(g_byte_array_new(), sound->data, sound->len);
        for (int i = 0; i < 4; i++)
            core->data[random_below(&random, core->len)] = (uint8_t)random_below(&random, 256);
        struct refusal refusal = {.err = IGNORED};
        struct target *target = open_bytes(core->data, core->len, &refusal);
        ck_assert(!target == (refusal.err->message[0] != '\0'));
        if (!target)
            continue;
        uint64_t end = 0;
        list_foreach (mapping, target->mappings) {
            ck_assert(end <= mapping->start && mapping->start < mapping->end);
            end = mapping->end;
        }
        char bytes[64];
        ck_assert_uint_le(target_read_some(target, HEAP, bytes, sizeof bytes), sizeof bytes);
        target_close(target);
        opened++;
    }
    ck_assert(opened > ROUNDS / 10 && opened < ROUNDS);
}

START_TEST(segments_of_one_file_are_one_library_and_a_second_copy_is_another)
{
    static const struct target_kind kind = {0};
    struct target *target = g_new(struct target, 1);
    *target = (struct target){.kind = &kind, .entry = 0x1800};
    target_add_mapping(target, 0x1000, 0x2000, 0, "/bin/host");
    target_add_mapping(target, 0x4000, 0x5000, 0, "/lib/libc.so.6 (deleted)");
    target_add_mapping(target, 0x5000, 0x6000, 0, "/lib/libc.so.6 (deleted)");
    target_add_mapping(target, 0x7000, 0x8000, 0x2000, "/lib/libc.so.6 (deleted)");
    target_add_mapping(target, 0xa000, 0xb000, 0, "/lib/libc.so.6");
    target_add_mapping(target, 0xc000, 0xd000, 0, "[heap]");
    struct libraries libraries = libraries_list(target);
    ck_assert_uint_eq(libraries.all.count, 3);
    ck_assert_int_eq(libraries_find(&libraries, 0x1000)->kind, MODULE_INTERPRETER);
    ck_assert_uint_eq(libraries_find(&libraries, 0x7fff)->start, 0x4000);
    ck_assert_str_eq(libraries_find(&libraries, 0x4000)->path, "/lib/libc.so.6");
    ck_assert(!libraries_find(&libraries, 0x8000) && !libraries_find(&libraries, 0xc000));
    libraries_free(&libraries);
    target_close(target);
}

START_TEST(parts_of_an_old_glibc_are_the_systems_under_their_own_names)
{
    static const struct target_kind kind = {0};
    const char *const paths[] = {"/lib/libc-2.28.so", "/lib/libm-2.28.so", "/lib/librt-2.28.so",
                                 "/lib/libdl-2.28.so", "/lib/libpthread-2.28.so"};
    struct target *target = g_new(struct target, 1);
    *target = (struct target){.kind = &kind};
    target_add_mapping(target, 0x4000, 0x5000, 0, paths[_i]);
    struct libraries libraries = libraries_list(target);
    ck_assert_int_eq(libraries_find(&libraries, 0x4000)->kind, MODULE_SYSTEM);
    libraries_free(&libraries);
    target_close(target);
}

START_TEST(only_a_call_that_did_nothing_is_made_again)
{
    enum { RESULT = 10, CALL = 15 };
    const long cases[][3] = {{SYS_epoll_pwait, -EINTR, true},
                             {SYS_close, -EINTR, false},
                             {-1, -EINTR, false},
                             {SYS_read, 4, false}};
    uint64_t words[CPU_KERNEL_WORDS] = {[CALL] = (uint64_t)cases[_i][0], [RESULT] = (uint64_t)cases[_i][1]};
    ck_assert_int_eq(cpu_undo_interruption(words), cases[_i][2]);
    ck_assert_int_eq((long)words[RESULT] != cases[_i][1], cases[_i][2]);
}

START_TEST(unknown_version_or_debug_offsets_without_their_cookie_give_no_layout)
{
    struct layout layout;
    uint64_t words[DEBUG_OFFSET_WORDS];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i;
    ck_assert(!layout_find(&layout, 7, words) && !layout_find(&layout, 99, words) &&
              !layout_find(&layout, 13, words));
    memcpy(words, "xdebugpy",
           sizeof *words); /* NOLINT(bugprone-not-null-terminated-result): it has no NUL. */
    ck_assert(layout_find(&layout, 13, words));
}

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_line_tables_give_back_each_instructions_line, 0, 3);
    tcase_add_test(tests, handler_keeps_values_only_within_its_range);
    tcase_add_test(tests, random_bytes_give_no_negative_line_and_are_not_overrun);
    tcase_add_test(tests, core_gives_its_own_memory_and_that_of_its_files);
    tcase_add_test(tests, core_that_is_cut_anywhere_is_bad_input);
    tcase_add_test(tests, randomly_damaged_core_is_refused_or_has_its_mappings_in_order);
    tcase_add_test(tests, segments_of_one_file_are_one_library_and_a_second_copy_is_another);
    tcase_add_loop_test(tests, parts_of_an_old_glibc_are_the_systems_under_their_own_names, 0, 5);
    tcase_add_loop_test(tests, only_a_call_that_did_nothing_is_made_again, 0, 4);
    tcase_add_test(tests, unknown_version_or_debug_offsets_without_their_cookie_give_no_layout);
}
