/* Buffer-protocol formats, and .npy files. */
#include "compare/npy.h"
#include "tests/unit/tensors.h"
#include "util/files.h"

/* What an exporter writes, its item size, and the same type as NumPy describes it. */
static const struct {
    const char *format;
    size_t item_size;
    const char *type;
} formats[] = {
    {"?", 1, "'|b1'"},
    {"l", 8, "'<i8'"},
    {"<l", 4, "'<i4'"},
    {"<l", 8, "'<i8'"},
    {"!H", 2, "'>u2'"},
    {"e", 2, "'<f2'"},
    {"^g", 16, "'<f16'"},
    {">Zd", 16, "'>c16'"},
    {"F", 8, "'<c8'"},
    {"Zg", 32, "'<c32'"},
    {"Ze", 4, "[('real', '<f2'), ('imag', '<f2')]"},
    {"bfloat16", 2, "[('bfloat16', '<u2')]"},
    {"c", 1, "'|S1'"},
    {"5s", 5, "'|S5'"},
    {"3w", 12, "'<U3'"},
    {"2f", 8, "[('f0', '<f4', (2,))]"},
    {"b i", 8, "[('f0', '|i1'), ('', '|V3'), ('f1', '<i4')]"},
    {"T{i:id:f:mass:}", 8, "[('id', '<i4'), ('mass', '<f4')]"},
    {"T{b:a:=d:b:}", 9, "[('a', '|i1'), ('b', '<f8')]"},
    {"T{b:a:xxxxxxxd:b:b:c:}", 24, "[('a', '|i1'), ('', '|V7'), ('b', '<f8'), ('c', '|i1'), ('', '|V7')]"},
    {"T{<i:a:<d:b:}", 16, "[('a', '<i4'), ('', '|V4'), ('b', '<f8')]"},
    {"T{(2,3)>h:m:4x:raw:}", 16, "[('m', '>i2', (2, 3,)), ('raw', '|V4')]"},
    {"T{T{i:x:b:y:}:a:xxxb:b:}", 12,
     "[('a', [('x', '<i4'), ('y', '|i1'), ('', '|V3')]), ('b', '|i1'), ('', '|V3')]"},
    {"T{(2)T{i:x:b:y:}:a:xxxxxxi:b:}", 20,
     "[('a', [('x', '<i4'), ('y', '|i1'), ('', '|V3')], (2,)), ('b', '<i4')]"},
    {"T{b:it's é:}", 1, "[('it\\x27s é', '|i1')]"},
    {"T{(2)T{>i:x:b:y:}:a:}", 16, "[('a', [('x', '>i4'), ('y', '|i1'), ('', '|V3')], (2,))]"},
    {"4x", 4, "'|V4'"},
    {"f", 8, "'|V8'"},
    {"O", 8, "'|V8'"},
    {"T{i:a", 4, "'|V4'"},
    {"(2,f", 8, "'|V8'"},
    {"99999999999999999999f", 4, "'|V4'"},
};

START_TEST(a_format_is_laid_out_as_its_exporter_meant)
{
    char *type = npy_describe_type(formats[_i].format, formats[_i].item_size);
    ck_assert_str_eq(type, formats[_i].type);
    free(type);
}
END_TEST

START_TEST(every_type_loads_as_it_was_saved)
{
    struct error err;
    struct tensor saved = zeros(formats[_i].format, formats[_i].item_size, _i % 2 ? "2 3" : "6"), loaded;
    uint64_t state = 1;
    for (size_t i = 0; i < saved.size; i++)
        ((uint8_t *)saved.data)[i] = (uint8_t)random_next(&state);
    ck_assert_msg(npy_save("a.npy", &saved, &err) && npy_load("a.npy", &loaded, &err), "%s", err.message);
    char *type = npy_describe_type(loaded.format, loaded.item_size);
    ck_assert_str_eq(type, formats[_i].type);
    struct tensor relabelled = loaded;
    relabelled.format = saved.format;
    assert_equal(compare_tensors(&saved, &relabelled, TOLERANCE_EXACT));
    free(type);
    tensor_free(&saved);
    tensor_free(&loaded);
}
END_TEST

START_TEST(a_file_has_numpys_header_and_zeros_for_padding)
{
    struct error err;
    uint8_t record[] = {1, 0xaa, 2, 0};
    ck_assert(npy_save("a.npy", SCALAR("T{b:a:h:b:}", record), &err));
    size_t size = 0;
    char *bytes = file_read("a.npy", 1000, &size, &err);
    ck_assert_uint_eq(size, 132);
    ck_assert_mem_eq(bytes, "\x93NUMPY\1\0\x76\0{'descr': [('a', '|i1'), ", 35);
    ck_assert_mem_eq(bytes + 127, "\n\1\0\2\0", 5);
    free(bytes);
}
END_TEST

static bool parse(const char *header, size_t data_size, struct tensor *tensor, struct error *err)
{
    unsigned char bytes[512] = "\x93NUMPY\1";
    bytes[8] = (unsigned char)strlen(header);
    unsigned char *data = mempcpy(bytes + 10, header, strlen(header));
    for (size_t i = 0; i < data_size; i++)
        *data++ = (unsigned char)i;
    return npy_parse(bytes, (size_t)(data - bytes), tensor, err);
}

START_TEST(fortran_order_and_other_writers_headers_are_read)
{
    struct error err;
    struct tensor tensor;
    ck_assert(parse("{\"shape\":(2L,3L),\"fortran_order\":True,\"descr\":\"u1\"}", 6, &tensor, &err));
    ck_assert_mem_eq(tensor.data, "\0\2\4\1\3\5", 6);
    tensor_free(&tensor);
    ck_assert(parse("{'descr': [('\xe9\\u20ac\\\\', '<M8[ns]')], 'shape': ()}", 8, &tensor, &err));
    ck_assert_str_eq(tensor.format, "T{<q:é€\\:}");
    tensor_free(&tensor);
}
END_TEST

static const char *const bad_headers[][2] = {
    {"{'descr': '|O', 'shape': (1,)}", "pickled"},
    {"{'descr': '<f3', 'shape': (1,)}", "data type is unknown"},
    {"{'descr': '<f4', 'shape': (2,)}", "4 bytes of data do not match"},
    {"{'descr': '<f4', 'shape': (-1,)}", "malformed"},
    {"{'descr': '<f4'}", "malformed"},
    {"{'descr': '<f4', 'shape': (4294967296, 4294967296)}", "do not match"},
    {"{'descr': [('a\\q', '<f4')], 'shape': ()}", "malformed"},
    {"{'descr': '<f4", "malformed"},
};

START_TEST(a_bad_header_is_refused_with_its_cause)
{
    struct error err;
    struct tensor tensor;
    ck_assert(!parse(bad_headers[_i][0], 4, &tensor, &err));
    ck_assert_msg(strstr(err.message, bad_headers[_i][1]), "%s", err.message);
}
END_TEST

START_TEST(a_file_of_another_kind_is_named_as_such)
{
    struct error err;
    struct tensor tensor;
    unit_write("a.npy", "version https://git-lfs.github.com/spec/v1\n");
    ck_assert(!npy_load("a.npy", &tensor, &err));
    ck_assert_str_eq(err.message, "a.npy: not a .npy file; it is a Git LFS pointer, so run `git lfs pull`");
    ck_assert(!npy_parse("\x93NUMPY\4\0\0\0\0\0", 12, &tensor, &err) && strstr(err.message, "version 4"));
    ck_assert(!npy_parse("\x93NUMPY\1\0\xff\0{}", 12, &tensor, &err) && strstr(err.message, "cut short"));
}
END_TEST

/* Whether a format of `count` pieces, inside as many pairs of `open` and `close`, is taken for plain bytes.
 */
static bool is_opaque(const char *open, const char *middle, const char *close, size_t count, size_t item_size)
{
    g_autoptr(GString) format = g_string_new(middle);
    for (size_t i = 0; i < count; i++)
        g_string_append(g_string_prepend(format, open), close);
    g_autofree char *type = npy_describe_type(format->str, item_size);
    return g_str_has_prefix(type, "'|V");
}

START_TEST(a_record_past_a_limit_is_plain_bytes)
{
    size_t past = (size_t)_i;
    ck_assert_int_eq(is_opaque("", "", "b", MAX_FIELDS + past, MAX_FIELDS + past), _i);
    ck_assert_int_eq(is_opaque("T{", "b:a:", "}", MAX_FIELD_DEPTH + past, 1), _i);
    g_autoptr(GString) array = g_string_new("(1");
    for (size_t i = 1; i < MAX_FIELD_DIMENSIONS + past; i++)
        g_string_append(array, ",1");
    ck_assert_int_eq(is_opaque("", g_string_append(array, ")b")->str, "", 0, 1), _i);
    g_autofree char *string = g_strdup_printf("%" PRIu64 "s", MAX_ITEM_BYTES + past);
    ck_assert_int_eq(is_opaque("", string, "", 0, MAX_ITEM_BYTES + past), _i);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_format_is_laid_out_as_its_exporter_meant, 0, COUNT_OF(formats));
    tcase_add_loop_test(tests, every_type_loads_as_it_was_saved, 0, COUNT_OF(formats));
    tcase_add_test(tests, a_file_has_numpys_header_and_zeros_for_padding);
    tcase_add_test(tests, fortran_order_and_other_writers_headers_are_read);
    tcase_add_loop_test(tests, a_bad_header_is_refused_with_its_cause, 0, COUNT_OF(bad_headers));
    tcase_add_test(tests, a_file_of_another_kind_is_named_as_such);
    tcase_add_loop_test(tests, a_record_past_a_limit_is_plain_bytes, 0, 2);
}
