/* Recording, approving and checking goldens, and the names of their files. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "compare/case.h"
#include "compare/golden.h"
#include "tests/unit/tensors.h"
#include "util/files.h"
#include "util/json.h"

#define PARAMS "{\"size\": 2}"
#define VARIANT "g/size=2/default"

static struct error err;
static struct comparison comparison;
static struct attribute_changes changes;
static char log_text[4096];
static int writes; /* so that no two have the same provenance */

/* One output for each of `names`, all [first, 2], and one operator. */
static struct case_outputs case_of(const char *names, double first, const char *scale)
{
    struct case_outputs outputs = {.params = g_strdup(PARAMS)};
    double values[] = {first, 2};
    for (; *names; names++)
        case_outputs_add(&outputs, (char[]){*names, 0}, tensor_copy(VECTOR("d", values)), TOLERANCE_DEFAULT);
    list_add(&outputs.operators, operator_of("up", WORDS("scale", "float", scale)));
    return outputs;
}

/* Takes `outputs`. */
static bool write_case(bool approve, const char *variant, struct case_outputs outputs)
{
    g_autofree char *python = g_strdup_printf("3.%d", ++writes);
    AUTO_OBJECT struct environment *environment = NEW(environment, .version = python);
    list_add(&environment->packages, NEW(package, "numpy", "2.1"));
    struct provenance provenance = {"s", environment};
    FILE *log = fmemopen(log_text, sizeof log_text, "w");
    bool ok = (approve ? golden_approve : golden_update)("g", variant, &outputs, &provenance, log, &err);
    fclose(log);
    case_outputs_free(&outputs);
    return ok;
}

static enum golden_status check(const char *name, double first, double second)
{
    double values[] = {first, second};
    struct stored_check found =
        golden_check_output("g", PARAMS, name, VECTOR("d", values), TOLERANCE_DEFAULT);
    comparison = found.comparison;
    err = found.cause;
    tensor_free(&found.expected);
    return found.status;
}

static enum golden_status check_scale(const char *name, const char *scale)
{
    AUTO_OBJECT struct operator_attributes *actual = operator_of(name, WORDS("scale", "float", scale));
    attribute_changes_free(&changes);
    return golden_check_attributes("g", PARAMS, actual, &changes, &err);
}

static ino_t inode_of(const char *path)
{
    struct stat info;
    ck_assert_int_eq(stat(path, &info), 0);
    return info.st_ino;
}

static size_t files_in(const char *folder)
{
    struct strings names = folder_list(folder);
    size_t count = names.count;
    strings_free(&names);
    return count;
}

START_TEST(a_missing_golden_is_said_and_nothing_is_written)
{
    ck_assert_int_eq(check("a", 1, 2), GOLDEN_MISSING);
    ck_assert_str_eq(err.message, "no golden for the output \"a\" (size=2) in g");
    ck_assert_int_eq(check_scale("up", "2.0"), GOLDEN_MISSING);
    ck_assert(!path_exists("g"));
}
END_TEST

START_TEST(an_update_says_what_changed_and_touches_only_that)
{
    ck_assert(write_case(false, NULL, case_of("ab", 1, "2.0")));
    ck_assert_str_eq(log_text,
                     "size=2: recorded " VARIANT "\n  added a: float64 [2]\n  added b: float64 [2]\n"
                     "  added the attributes of up\n");
    unit_write(VARIANT "/README", "mine");
    ino_t manifest = inode_of(VARIANT "/golden.json"), array = inode_of(VARIANT "/a.npy");
    ck_assert(write_case(false, NULL, case_of("ba", 1, "2.0")));
    ck_assert_str_eq(log_text, "size=2: no change in " VARIANT "\n");
    ck_assert(inode_of(VARIANT "/golden.json") == manifest);
    ck_assert(write_case(false, NULL, case_of("a", 1, "3.0")));
    ck_assert_str_eq(log_text,
                     "size=2: updated " VARIANT "\n  changed up.scale: 3.0, was 2.0\n  removed b\n");
    ck_assert(inode_of(VARIANT "/a.npy") == array && !path_exists(VARIANT "/b.npy") &&
              path_exists(VARIANT "/README"));
    ck_assert(write_case(false, NULL, case_of("a", 5, "3.0")));
    ck_assert_ptr_nonnull(strstr(log_text, "changed a: 1 of 2 values differs, at [0]: expected 1, got 5"));
    ck_assert_int_eq(check("a", 5, 2), GOLDEN_MATCHES);
    ck_assert_uint_eq(files_in("g/size=2"), 1);
}
END_TEST

START_TEST(any_approved_variant_may_match_and_the_nearest_is_reported)
{
    ck_assert(write_case(false, NULL, case_of("ab", 1, "2.0")));
    ck_assert(write_case(true, "gpu", case_of("ac", 7, "4.0")));
    ck_assert(path_exists("g/size=2/gpu/b.npy"));
    ck_assert(check("a", 1, 2) == GOLDEN_MATCHES && check("a", 7, 2) == GOLDEN_MATCHES);
    ck_assert_int_eq(check("a", 7, 3), GOLDEN_DIFFERS);
    assert_unequal(comparison, "1 of 2 values differs, at [1]");
    ck_assert_int_eq(check_scale("up", "4.0"), GOLDEN_MATCHES);
    ck_assert_int_eq(check_scale("down", "4.0"), GOLDEN_MISSING);
    ck_assert_int_eq(check_scale("up", "5.0"), GOLDEN_DIFFERS);
    ck_assert_uint_eq(changes.count, 1);
    ck_assert_str_eq(changes.items[0]->expected, "2.0");
    struct strings names = golden_output_names("g", PARAMS);
    ck_assert(names.count == 2 && strings_contain(&names, "a") && strings_contain(&names, "b"));
    strings_free(&names);
}
END_TEST

START_TEST(approving_never_replaces_or_repeats_a_variant)
{
    ck_assert(write_case(true, "gpu", case_of("a", 1, "2.0")));
    ck_assert(write_case(true, "gpu", case_of("a", 7, "2.0")));
    ck_assert(write_case(true, NULL, case_of("a", 7, "2.0")));
    ck_assert_str_eq(log_text, "size=2: already approved as g/size=2/gpu-2\n");
    ck_assert_int_eq(check("a", 1, 2), GOLDEN_MATCHES);
    ck_assert_uint_eq(files_in("g/size=2"), 2);
}
END_TEST

START_TEST(an_update_keeps_what_a_newer_gilroy_said_of_an_unchanged_output)
{
    writes = 0;
    ck_assert(write_case(false, NULL, case_of("a", 1, "2.0")));
    json_auto_t *before = json_read(VARIANT "/golden.json", &err);
    json_object_set_new(json_table(json_table(before, "outputs"), "a"), "unit", json_string("kg"));
    ck_assert(json_write(VARIANT "/golden.json", before, &err));
    ck_assert(write_case(false, NULL, case_of("a", 1, "3.0")));
    json_auto_t *after = json_read(VARIANT "/golden.json", &err);
    g_autofree char *text = json_dumps(after, JSON_COMPACT);
    ck_assert_str_eq(
        g_strdelimit(text, "\"", '\''),
        "{'format':1,'params':{'size':2},"
        "'provenance':{'gilroy':'" GILROY_VERSION
        "','scenario':'s','python':'3.2','packages':{'numpy':'2.1'}},"
        "'outputs':{'a':{'file':'a.npy','type':'float64 [2]','buffer_format':'d','item_size':8,"
        "'shape':[2],'unit':'kg'}},'attributes':{'up':{'scale':{'type':'float','value':'3.0'}}}}");
}
END_TEST

START_TEST(a_newer_format_is_refused_untouched_and_broken_json_is_replaced)
{
    unit_write(VARIANT "/golden.json", "{\"format\": 2}");
    ino_t manifest = inode_of(VARIANT "/golden.json");
    ck_assert(check("a", 1, 2) == GOLDEN_UNREADABLE && strstr(err.message, "format 2 is newer"));
    ck_assert_int_eq(check_scale("up", "2.0"), GOLDEN_UNREADABLE);
    ck_assert(!write_case(false, NULL, case_of("a", 1, "2.0")) && strstr(err.message, "upgrade gilroy"));
    ck_assert(!write_case(true, NULL, case_of("a", 1, "2.0")));
    ck_assert(inode_of(VARIANT "/golden.json") == manifest && files_in(VARIANT) == 1);
    unit_write(VARIANT "/golden.json", "<<<<<<< HEAD");
    ck_assert(check("a", 1, 2) == GOLDEN_UNREADABLE && strstr(err.message, "golden.json:1:1"));
    ck_assert(write_case(false, NULL, case_of("a", 1, "2.0")));
    ck_assert_int_eq(check("a", 1, 2), GOLDEN_MATCHES);
}
END_TEST

START_TEST(a_manifest_cannot_lead_out_of_its_folder_or_invent_an_image)
{
    unit_write("g/size=2/other.npy", "kept");
    unit_write(VARIANT "/b.png", "");
    unit_write(VARIANT "/golden.json",
               "{\"format\": 1, \"outputs\": {\"a\": {\"file\": \"../other.npy\"}, \"b\": {\"file\": "
               "\"b.png\", \"buffer_format\": \"d\", \"item_size\": 8, \"shape\": [9, 9]}}}");
    ck_assert(check("a", 1, 2) == GOLDEN_UNREADABLE && strstr(err.message, "in that folder"));
    ck_assert(check("b", 1, 2) == GOLDEN_UNREADABLE && strstr(err.message, "that no image has"));
    ck_assert(write_case(false, NULL, case_of("a", 1, "2.0")));
    ck_assert(path_exists("g/size=2/other.npy"));
}
END_TEST

START_TEST(a_write_that_fails_part_way_changes_nothing)
{
    ck_assert(write_case(false, NULL, case_of("ab", 1, "2.0")));
    struct case_outputs outputs = case_of("ab", 9, "2.0");
    tensor_free(&outputs.tensors.items[1]->tensor);
    outputs.tensors.items[1]->tensor = zeros("d", 8, "1000000");
    struct rlimit usual, small;
    getrlimit(RLIMIT_FSIZE, &usual);
    small = (struct rlimit){1 << 20, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    bool ok = write_case(false, NULL, outputs);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert(!ok && strstr(err.message, "cannot write"));
    ck_assert(check("a", 1, 2) == GOLDEN_MATCHES && check("b", 1, 2) == GOLDEN_MATCHES);
    ck_assert_uint_eq(files_in("g/size=2"), 1);
}
END_TEST

START_TEST(any_output_name_gets_a_file_of_its_own_inside_the_folder)
{
    static const char *const names[] = {"a/b", "a_b", "a b",  "../../x", ".",   "..",    "<b>",
                                        "A",   "a",   "\xff", "é",       "-rf", "golden"};
    struct case_outputs outputs = case_of("0123456789abc", 0, "2.0");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        free(outputs.tensors.items[i]->name);
        outputs.tensors.items[i]->name = g_strdup(names[i]);
        *(double *)outputs.tensors.items[i]->tensor.data = (double)i;
    }
    ck_assert(write_case(false, NULL, outputs));
    ck_assert_uint_eq(files_in(VARIANT), COUNT_OF(names) + 1);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert_int_eq(check(names[i], (double)i, 2), GOLDEN_MATCHES);
}
END_TEST

static const char *const cases[][3] = {
    {"{}", "no-params", "no params"},
    {"{\"width\": 96, \"height\": 64}", "height=64,width=96", "64×96"},
    {"{\"height\": 64, \"width\": 96, \"fast\": true}", "fast=true,height=64,width=96", "64×96, fast=true"},
    {"{\"size\": 0.1, \"mode\": \"fast\"}", "mode=fast,size=0.1", "size=0.1, mode=fast"},
    {"{\"n\": \"2\"}", "n=2+", "n=2"},
    {"{\"x\": 0.30000000000000004}", "x=0.3+", "x=0.3"},
    {"{\"file\": \"../A\\nb\", \"k\": [1, 2]}", "file=.._A_b,k=1,2+", "file=../A b, k=[1, 2]"},
};

START_TEST(a_case_has_a_readable_folder_and_label)
{
    const char *params = cases[_i][0];
    char *name = case_folder_name(params), *label = case_label(params), *hash = strchr(name, '+');
    if (hash)
        hash[1] = '\0';
    ck_assert_str_eq(name, cases[_i][1]);
    ck_assert_str_eq(label, cases[_i][2]);
    free(name);
    free(label);
    ck_assert_int_eq(case_is_empty(params), _i == 0);
}
END_TEST

static const char *const given_cases[][2] = {
    {"{\"b\":0.1,\"a\":2.0}", "{\"b\": 0.10000000000000001, \"a\": 2.0}"},
    {"[1, 2]", "{\"case\": [1, 2]}"},
    {"\"fast\"", "{\"case\": \"fast\"}"},
    {"{\"x\": NaN}", "{\"case\": 7}"},
};

START_TEST(any_case_becomes_an_object)
{
    g_autofree char *params = case_normalise(given_cases[_i][0], 7);
    ck_assert_str_eq(params, given_cases[_i][1]);
}
END_TEST

START_TEST(long_cases_get_short_names_that_still_differ)
{
    g_autofree char *one = g_strdup_printf("{\"p\": \"a%0500d\"}", 1);
    g_autofree char *other = g_strdup_printf("{\"p\": \"a%0500d\"}", 2);
    char *name = case_folder_name(one), *second = case_folder_name(other), *label = case_label(one);
    ck_assert(strlen(name) == MAX_FILE_NAME + strlen("+12345678") && strcmp(name, second) != 0);
    ck_assert(strlen(label) == MAX_CASE_LABEL + strlen("…") && g_str_has_suffix(label, "…"));
    free(name);
    free(second);
    free(label);
}
END_TEST

START_TEST(a_findings_outputs_come_back_bit_for_bit)
{
    struct case_outputs saved = case_of("ab", 1, "2.0"), loaded;
    g_free(saved.params);
    saved.params = g_strdup("{\"size\": 2, \"x\": 0.30000000000000004}");
    tensor_free(&saved.tensors.items[1]->tensor);
    saved.tensors.items[1]->tensor = speckled("bfloat16", 2, "16 16", 1);
    saved.tensors.items[1]->exact = true;
    ck_assert(case_outputs_save("f/outputs", &saved, &err) && case_outputs_load("f/outputs", &loaded, &err));
    ck_assert_str_eq(loaded.params, saved.params);
    changes = compare_attributes(objects_find(saved.operators, "up"), objects_find(loaded.operators, "up"));
    ck_assert(loaded.operators.count == 1 && !changes.count);
    ck_assert(loaded.tensors.count == 2 && !loaded.tensors.items[0]->exact && loaded.tensors.items[1]->exact);
    ck_assert_str_eq(loaded.tensors.items[1]->tensor.format, "bfloat16");
    ck_assert_mem_eq(loaded.tensors.items[1]->tensor.data, saved.tensors.items[1]->tensor.data, 512);
    case_outputs_free(&saved);
    case_outputs_free(&loaded);
    folder_remove("f/outputs/b.npy");
    ck_assert(!case_outputs_load("f/outputs", &loaded, &err) && strstr(err.message, "b.npy") &&
              !loaded.tensors.count);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_missing_golden_is_said_and_nothing_is_written);
    tcase_add_test(tests, an_update_says_what_changed_and_touches_only_that);
    tcase_add_test(tests, any_approved_variant_may_match_and_the_nearest_is_reported);
    tcase_add_test(tests, approving_never_replaces_or_repeats_a_variant);
    tcase_add_test(tests, an_update_keeps_what_a_newer_gilroy_said_of_an_unchanged_output);
    tcase_add_test(tests, a_newer_format_is_refused_untouched_and_broken_json_is_replaced);
    tcase_add_test(tests, a_manifest_cannot_lead_out_of_its_folder_or_invent_an_image);
    tcase_add_test(tests, a_write_that_fails_part_way_changes_nothing);
    tcase_add_test(tests, any_output_name_gets_a_file_of_its_own_inside_the_folder);
    tcase_add_loop_test(tests, a_case_has_a_readable_folder_and_label, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, any_case_becomes_an_object, 0, COUNT_OF(given_cases));
    tcase_add_test(tests, long_cases_get_short_names_that_still_differ);
    tcase_add_test(tests, a_findings_outputs_come_back_bit_for_bit);
}
