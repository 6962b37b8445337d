#include "probe/workload/output.h"

#include "probe/recording/evidence.h"
#include "probe/workload/leaves.h"
#include "probe/workload/nesting.h"
#include "probe/workload/variants.h"
#include "util/seeds.h"

static uint64_t bytes_stored;

void output_forget(void)
{
    bytes_stored = 0;
    variants_forget();
}

static bool write_data(const struct value *value, uint32_t number)
{
    if (ADD(bytes_stored, value->size) > MAX_OUTPUT_BYTES)
        return false;
    int fd = probe_open(O_WRONLY | O_CREAT | O_TRUNC, DATA_PREFIX "%d-%u", probe.pid, number);
    if (fd < 0)
        return false;
    size_t done = 0;
    while (done < value->size) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, value->data + done, value->size - done));
        if (wrote <= 0)
            break;
        done += (size_t)wrote;
    }
    close(fd);
    return done == value->size;
}

/* One call's result. `whole` is its name, and that of its first leaf. */
struct result {
    const struct step *step;
    const char *whole;
    bool is_attribute;
};

static bool store(const struct result *result, const char *name, const struct value *value,
                  enum output_role role)
{
    const struct step *step = result->step;
    static uint32_t stored;
    uint32_t number = ADD(stored, 1);
    if (!write_data(value, number)) {
        probe_note_limit(LIMIT_OUTPUTS_DROPPED);
        return false;
    }
    char shape[MAX_DIMENSIONS * 21 + 1] = "";
    for (int axis = 0, used = 0; axis < value->dimensions; axis++)
        used += snprintf(shape + used, sizeof shape - (size_t)used, "%lld ", (long long)value->shape[axis]);
    return evidence_write(RECORD_OUTPUT,
                          .as.given = {.case_number = step->case_number,
                                       .recovery = fault_recovery(step),
                                       .item_size = value->item_size,
                                       .data_number = number,
                                       .output_role = role},
                          .with_python = role != OUTPUT_EXPECTED,
                          .texts = TEXTS(name, value->format, shape, result->whole,
                                         result->is_attribute ? "attribute" : "")) != NULL;
}

static bool check_name(const char *name)
{
    if (name[0] && strlen(name) <= MAX_OUTPUT_NAME)
        return true;
    return py.PyErr_Format(*py.type_error, "a name must be 1 to %d bytes long", MAX_OUTPUT_NAME) != NULL;
}

static void store_leaf(const struct result *result, const struct leaf *leaf)
{
    const struct value *actual = &leaf->values[SIDE_ACTUAL], *expected = &leaf->values[SIDE_EXPECTED];
    bool checked = expected->format, differs = checked && !value_equals(actual, expected);
    if (!probe.instructions.keeps_every_value &&
        !variants_wants_value(result->step, leaf->name, actual, differs ? expected : NULL))
        return;
    bool paired = differs && store(result, leaf->name, expected, OUTPUT_EXPECTED);
    enum output_role alone = checked && !differs ? OUTPUT_MET : OUTPUT_PLAIN;
    store(result, leaf->name, actual, paired ? OUTPUT_CHECKED : alone);
}

/* A golden of format 1 may hold a nested result as one array or text, and can only be held against that. */
static void store_unsplit(const struct result *result, object *given, const struct value *split)
{
    OWNED_VALUE struct value unsplit = {0};
    if (probe.instructions.has_goldens && variants_is_first(result->step, result->whole) &&
        value_read_whole(given, &unsplit) &&
        (unsplit.dimensions != split->dimensions || strcmp(unsplit.format, split->format) != 0))
        store(result, result->whole, &unsplit, OUTPUT_UNSPLIT);
}

static bool store_result(const struct result *result, object *given, object *expected)
{
    OWNED_LEAVES struct leaves leaves = {0};
    if (!leaves_read(&leaves, result->whole, given, expected))
        return false;
    if (!result->is_attribute)
        store_unsplit(result, given, &leaves.items[0].values[SIDE_ACTUAL]);
    for (size_t i = 0; i < leaves.count; i++)
        store_leaf(result, &leaves.items[i]);
    return true;
}

object *output_record(const struct step *step, object *arguments, object *keywords)
{
    const char *name;
    object *given, *reference = py._Py_NoneStruct;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "sO|O:output", TEXTS("name", "value", "expect"),
                                        &name, &given, &reference) ||
        !check_name(name))
        return NULL;
    /* Most likely from a function that forgot to return its result. */
    if (given == py._Py_NoneStruct)
        return py.PyErr_Format(*py.type_error, "ctx.output takes a result, but %s is None", name);
    struct result result = {step, .whole = name};
    return store_result(&result, given, reference == py._Py_NoneStruct ? NULL : reference) ? python_none()
                                                                                           : NULL;
}

/* The text of an array leaves values out, so that becomes an output, which its text names. NULL on failure.
 */
static object *attribute_text(const struct step *step, const char *operator_name, object *key, object *value)
{
    if (!nesting_holds_array(value))
        return python_build("O", value);
    OWNED_TEXT char *rest = nesting_name_key(key);
    if (!rest)
        return NULL;
    OWNED_TEXT char *name = python_text(py.PyUnicode_FromFormat("%s%s", operator_name, rest));
    return store_result(&(struct result){step, name, .is_attribute = true}, value, NULL)
               ? py.PyUnicode_FromFormat(ATTRIBUTE_AS_OUTPUT "%s>", name)
               : NULL;
}

object *output_record_attributes(const struct step *step, object *arguments, object *keywords)
{
    const char *name;
    object *mapping;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "sO:attrs", TEXTS("name", "mapping"), &name,
                                        &mapping) ||
        !check_name(name))
        return NULL;
    OWNED object *items = py.PyMapping_Items(mapping);
    if (!items)
        return NULL;
    size_t count = (size_t)py.PySequence_Size(items), used = 0;
    char **texts = count <= MAX_ATTRIBUTES ? calloc(3 * count + 2, sizeof *texts) : NULL;
    if (!texts)
        return py.PyErr_Format(*py.type_error, "ctx.attrs takes at most %d attributes", MAX_ATTRIBUTES);
    texts[used++] = python_text(python_build("s", name));
    bool ok = true;
    for (ssize_t i = 0; ok && i < (ssize_t)count; i++) {
        OWNED object *key = py.PySequence_GetItem(py.PyList_GetItem(items, i), 0);
        OWNED object *value = key ? py.PySequence_GetItem(py.PyList_GetItem(items, i), 1) : NULL;
        object *text = value ? attribute_text(step, name, key, value) : NULL;
        if (!(ok = text != NULL))
            break;
        texts[used++] = python_text(python_build("O", key));
        texts[used++] = python_type_name(value);
        texts[used++] = python_text(text);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < used; i++)
        hash = hash_text(hash, texts[i]);
    if (ok && variants_wants_attributes(step, name, hash))
        evidence_write(RECORD_ATTRIBUTES,
                       .as.given = {.case_number = step->case_number, .recovery = fault_recovery(step)},
                       .with_python = true, .texts = (const char *const *)texts);
    while (used)
        free(texts[--used]);
    free(texts);
    return ok ? python_none() : NULL;
}
