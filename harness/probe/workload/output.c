#include "probe/workload/output.h"

#include "probe/recording/evidence.h"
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

static bool store(const struct step *step, const char *name, const struct value *value, enum output_role role)
{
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
                          .texts = TEXTS(name, value->format, shape)) != NULL;
}

static bool check_name(const char *name)
{
    if (name[0] && strlen(name) <= MAX_OUTPUT_NAME)
        return true;
    return py.PyErr_Format(*py.type_error, "a name must be 1 to %d bytes long", MAX_OUTPUT_NAME) != NULL;
}

object *output_record(const struct step *step, object *arguments, object *keywords)
{
    const char *name;
    object *given, *reference = py._Py_NoneStruct;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "sO|O:output", TEXTS("name", "value", "expect"),
                                        &name, &given, &reference) ||
        !check_name(name))
        return NULL;
    OWNED_VALUE struct value actual = {0}, expected = {0};
    bool checked = reference != py._Py_NoneStruct;
    if (!value_read(given, &actual) || (checked && !value_read(reference, &expected)))
        return NULL;
    bool differs = checked && !value_equals(&actual, &expected);
    if (variants_wants_value(step, name, &actual, differs ? &expected : NULL)) {
        bool paired = differs && store(step, name, &expected, OUTPUT_EXPECTED);
        enum output_role alone = checked && !differs ? OUTPUT_MET : OUTPUT_PLAIN;
        store(step, name, &actual, paired ? OUTPUT_CHECKED : alone);
    }
    return python_none();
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
    for (ssize_t i = 0; i < (ssize_t)count; i++) {
        object *pair = py.PyList_GetItem(items, i), *value = py.PySequence_GetItem(pair, 1);
        texts[used++] = python_text(py.PySequence_GetItem(pair, 0));
        texts[used++] = python_type_name(value);
        texts[used++] = python_text(value);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < used; i++)
        hash = hash_text(hash, texts[i]);
    if (variants_wants_attributes(step, name, hash))
        evidence_write(RECORD_ATTRIBUTES,
                       .as.given = {.case_number = step->case_number, .recovery = fault_recovery(step)},
                       .with_python = true, .texts = (const char *const *)texts);
    while (used)
        free(texts[--used]);
    free(texts);
    return python_none();
}
