/* test_object.c: lists, and objects through copying and JSON, with a finding for the object. */
#include "finding/likeness.h"
#include "tests/unit/results_helpers.h"
#include "util/seeds.h"

static const char whole[] =
    "{'id': '0a0a0a0a', 'kind': 'oom', 'id_scheme': 1, 'aliases': ['0b0b0b0b'], 'title': 't', 'expected': "
    "false,"
    " 'minor': true, 'hits': 3, 'first_trial': 0, 'confirmed': true, 'caller': null, 'python': null,"
    " 'culprit': {'module': 'm.so', 'function': null, 'offset': 16}, 'python_stack': [], 'notes': [], "
    "'output': '',"
    " 'stack': [{'module': 'm.so', 'function': 'f', 'offset': 0, 'file': 'f.c', 'line': 2}], 'places': [],"
    " 'details': [{'label': 'l', 'text': 'x'}],"
    " 'fault': {'allocator': 'malloc', 'size': 8, 'thread': 'main', 'injected': true, 'outcome': 'crash'}}";

static json_t *through_a_copy(const json_t *json)
{
    AUTO_OBJECT struct finding *read = object_from_json(&finding_shape, json), *copy = object_copy(read);
    return held(object_to_json(copy));
}

START_TEST(empty_null_zero_and_absent_stay_apart)
{
    ck_assert(json_equal(through_a_copy(sample(whole)), sample(whole)));
}

static json_t *any_value(uint64_t *random)
{
    static const char *const values[] = {"null",   "7",  "-0.5",         "true",
                                         "'word'", "[]", "[1, 'a', {}]", "{'a': {'b': []}}"};
    return sample("%s", values[random_below(random, COUNT_OF(values))]);
}

static const char *const owners[] = {"culprit", "stack.0", "details.0", "fault"};

START_TEST(fields_and_words_of_a_newer_gilroy_pass_through)
{
    uint64_t random = (uint64_t)_i;
    json_t *json = sample(whole);
    json_object_set_new(json, "kind", json_string("refcount"));
    json_object_set_new(member(json, "fault"), "outcome", json_string("lost-signal"));
    json_object_set(json, "newer", any_value(&random));
    json_object_set(member(json, owners[random_below(&random, COUNT_OF(owners))]), "newer",
                    any_value(&random));
    ck_assert(json_equal(through_a_copy(json), json));
}

START_TEST(member_of_any_wrong_type_leaves_a_sound_finding)
{
    uint64_t random = (uint64_t)_i;
    json_t *json = sample(whole);
    for (size_t i = 0; i < finding_shape.count; i++)
        if (random_below(&random, 3) == 0)
            json_object_set(json, finding_shape.members[i].name, any_value(&random));
    AUTO_OBJECT struct finding *finding = object_from_json(&finding_shape, json);
    ck_assert(finding->id && finding->title && finding->kind->name);
    list_foreach (frame, finding->stack)
        ck_assert_ptr_nonnull(frame->module);
    json_t *once = through_a_copy(json);
    ck_assert(json_equal(through_a_copy(once), once));
}

START_TEST(new_object_owns_valid_copies_of_its_texts)
{
    char name[] = "caf\xe9";
    AUTO_OBJECT struct frame *frame = NEW(frame, .function = name);
    name[0] = 'x';
    ck_assert_str_eq(frame->function, "caf\\xe9");
    ck_assert(text_equals(frame->module, "") && !frame->file);
    text_setf(&frame->function, "in %s", frame->function);
    ck_assert_str_eq(frame->function, "in caf\\xe9");
}

START_TEST(list_loop_breaks_continues_and_sees_what_it_adds)
{
    struct numbers list = {0};
    int64_t sum = 0;
    list_add(&list, 1);
    list_foreach (number, list) {
        list_add(&list, number + 1);
        if (number == 2)
            continue;
        if (number == 5)
            break;
        sum += number;
    }
    list_remove(&list, 0);
    ck_assert(sum == 1 + 3 + 4 && list.count == 5 && list.items[0] == 2 && list.items[5] == 0);
    g_free(list.items);
}

/* Two findings with other ids, and the least likeness at which they are one bug. */
static const struct {
    const char *sought, *other;
    enum likeness from;
} pairs[] = {
    {"'kind': 'crash', 'aliases': ['c']", "'kind': 'oom', 'aliases': ['c']", SAME_ID},
    {"'kind': 'hang', 'culprit': {'module': 'm.so', 'function': 'f'}",
     "'kind': 'hang', 'culprit': {'module': 'm.so', 'function': 'g'}", SAME_BUILD},
    {"'kind': 'hang', 'culprit': {'module': 'm-1.so'}", "'kind': 'hang', 'culprit': {'module': 'm-2.so'}",
     SAME_TRIAL},
    {"'kind': 'crash', 'culprit': {'module': 'a.so', 'function': 'f'}",
     "'kind': 'crash', 'culprit': {'module': 'b.so', 'function': 'f'}", SAME_FUNCTION},
    {"'kind': 'crash', 'culprit': {'module': 'm.so', 'function': 'f'}",
     "'kind': 'crash', 'culprit': {'module': 'm-2.so', 'function': 'g'}", SAME_PLACE},
};

START_TEST(each_likeness_allows_more_than_the_one_before)
{
    AUTO_OBJECT struct finding *sought =
        object_from_json(&finding_shape, sample("{'id': 'a', %s}", pairs[_i].sought));
    AUTO_OBJECT struct finding *other =
        object_from_json(&finding_shape, sample("{'id': 'b', %s}", pairs[_i].other));
    for (enum likeness likeness = SAME_ID; likeness <= SAME_PLACE; likeness++)
        ck_assert_int_eq(finding_is_same(sought, other, likeness), likeness >= pairs[_i].from);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, empty_null_zero_and_absent_stay_apart);
    tcase_add_loop_test(tests, fields_and_words_of_a_newer_gilroy_pass_through, 0, 50);
    tcase_add_loop_test(tests, member_of_any_wrong_type_leaves_a_sound_finding, 0, 100);
    tcase_add_test(tests, new_object_owns_valid_copies_of_its_texts);
    tcase_add_test(tests, list_loop_breaks_continues_and_sees_what_it_adds);
    tcase_add_loop_test(tests, each_likeness_allows_more_than_the_one_before, 0, COUNT_OF(pairs));
}
