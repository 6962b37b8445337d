#include "probe/workload/value.h"

#include <dlpack/dlpack.h>
#include <math.h>

#include "probe/workload/nesting.h"

/* Newer than the oldest DLPack header that we build with. */
enum { DLPACK_BOOL = 6, DEEPEST_CONVERSION = 4 };

/* A list of more exact values than this is one text, and not a leaf for each. */
enum { LONGEST_SPLIT_LIST = 32 };

struct reading {
    const char *name;
    object **nested; /* see value_read; NULL for value_read_whole */
    int depth;
};

static bool read_value(object *given, struct value *value, struct reading reading);

static bool has(object *given, const char *name)
{
    OWNED object *member = python_optional(given, name);
    return member != NULL;
}

static bool refuse(const char *problem)
{
    py.PyErr_Format(*py.type_error, "ctx.output: %s", problem);
    return false;
}

/* Makes room for the items of the value's shape. */
static bool make_room(struct value *value, const char *format, size_t item_size)
{
    value->item_size = value->size = item_size;
    for (int axis = value->dimensions; axis-- > 0;)
        if (__builtin_mul_overflow(value->size, (size_t)value->shape[axis], &value->size))
            value->size = SIZE_MAX;
    if (value->size > MAX_OUTPUT_BYTES)
        return refuse("an output may be at most 1 GiB");
    value->format = strdup(format);
    value->data = malloc(value->size + 1);
    return (value->format && value->data) || py.PyErr_NoMemory();
}

static bool read_scalar(const void *item, const char *format, size_t size, struct value *value)
{
    return make_room(value, format, size) && memcpy(value->data, item, size);
}

/* These two take the reference. */
static bool read_converted(object *converted, struct value *value, struct reading reading)
{
    reading.depth++;
    bool ok = converted && read_value(converted, value, reading);
    py.Py_DecRef(converted);
    return ok;
}

static bool read_as_text(object *text, struct value *value)
{
    object *bytes = text ? py.PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace") : NULL;
    py.Py_DecRef(text);
    value->is_text = true;
    return read_converted(bytes, value, (struct reading){0});
}

/* From `dense_axis` on, the items lie together in runs of `run` bytes.
 * PyBuffer_ToContiguous would do this too, but takes several times as long over a strided array. */
static char *gather(char *to, const char *from, const struct python_buffer *buffer, int axis, int dense_axis,
                    ssize_t run)
{
    if (axis == dense_axis || !buffer->strides)
        return mempcpy(to, from, (size_t)run);
    for (ssize_t i = 0; i < buffer->shape[axis]; i++)
        to = gather(to, from + i * buffer->strides[axis], buffer, axis + 1, dense_axis, run);
    return to;
}

static bool read_buffer(const struct python_buffer *buffer, struct value *value)
{
    if (buffer->dimensions > MAX_DIMENSIONS)
        return refuse("an output may have at most 32 dimensions");
    value->dimensions = buffer->dimensions;
    for (int axis = 0; axis < buffer->dimensions; axis++)
        value->shape[axis] = buffer->shape[axis];
    if (!make_room(value, buffer->format ? buffer->format : "B", (size_t)buffer->item_size))
        return false;
    if (!value->size)
        return true;
    /* As a subclass of PyTorch's that wraps other tensors is exported. */
    if (!buffer->data)
        return refuse("the tensor holds no data of its own; convert it to a plain one");
    int axis = buffer->dimensions;
    ssize_t run = buffer->item_size;
    while (axis > 0 && (!buffer->strides || buffer->strides[axis - 1] == run || buffer->shape[axis - 1] == 1))
        run *= buffer->shape[--axis];
    gather(value->data, buffer->data, buffer, 0, axis, run);
    return true;
}

/* Pointers to objects mean nothing in another process. Field names, between colons, may hold an O too. */
static bool holds_objects(const char *format)
{
    for (bool in_name = false; format && *format; format++) {
        in_name ^= *format == ':';
        if (*format == 'O' && !in_name)
            return true;
    }
    return false;
}

static const char *dlpack_format(DLDataType type)
{
    static const struct {
        uint8_t code, bits;
        const char *format;
    } formats[] = {
        {kDLInt, 8, "b"},       {kDLInt, 16, "h"},       {kDLInt, 32, "i"},     {kDLInt, 64, "q"},
        {kDLUInt, 8, "B"},      {kDLUInt, 16, "H"},      {kDLUInt, 32, "I"},    {kDLUInt, 64, "Q"},
        {kDLFloat, 16, "e"},    {kDLFloat, 32, "f"},     {kDLFloat, 64, "d"},   {kDLBfloat, 16, "bfloat16"},
        {kDLComplex, 64, "Zf"}, {kDLComplex, 128, "Zd"}, {DLPACK_BOOL, 8, "?"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].code == type.code && formats[i].bits == type.bits && type.lanes == 1)
            return formats[i].format;
    /* The 8-bit floats compare bit for bit. */
    return type.bits == 8 && type.lanes == 1 ? "B" : NULL;
}

/* The capsule is left unconsumed, so that its own destructor frees the tensor. */
static bool read_capsule(object *capsule, struct value *value)
{
    const DLManagedTensor *managed = capsule ? py.PyCapsule_GetPointer(capsule, "dltensor") : NULL;
    if (!managed)
        return false;
    const DLTensor *tensor = &managed->dl_tensor;
    const char *format = dlpack_format(tensor->dtype);
    /* Managed memory is the host's to read, once its producer has been asked for it there. */
    if (tensor->device.device_type != kDLCPU && tensor->device.device_type != kDLCUDAHost &&
        tensor->device.device_type != kDLCUDAManaged)
        return refuse("the tensor could not be copied from its device");
    if (!format || tensor->ndim > MAX_DIMENSIONS)
        return refuse("the tensor's data type or number of dimensions is not supported");
    ssize_t strides[MAX_DIMENSIONS] = {0}, item_size = tensor->dtype.bits / 8;
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++)
        strides[axis] = tensor->strides[axis] * item_size;
    struct python_buffer buffer = {.data = (char *)tensor->data + tensor->byte_offset,
                                   .item_size = item_size,
                                   .dimensions = tensor->ndim,
                                   .format = format,
                                   .shape = tensor->shape,
                                   .strides = tensor->strides ? strides : NULL};
    return read_buffer(&buffer, value);
}

static bool is_on_device(object *tensor)
{
    OWNED object *device = python_call(tensor, "__dlpack_device__", "()");
    OWNED object *type = device ? py.PySequence_GetItem(device, 0) : NULL;
    long long code = type ? py.PyLong_AsLongLong(type) : kDLCPU;
    py.PyErr_Clear();
    return code > kDLCPU && code != kDLCUDAHost;
}

static bool read_dlpack(object *given, struct value *value)
{
    /* Frameworks refuse to export a tensor that carries a gradient or a pending sign. */
    static const char *const preparations[] = {"detach", "resolve_conj", "resolve_neg", "cpu"};
    object *tensor = python_build("O", given);
    for (size_t i = 0; tensor && i < COUNT_OF(preparations); i++) {
        if (has(tensor, preparations[i])) {
            object *prepared = python_call(tensor, preparations[i], "()");
            py.Py_DecRef(tensor);
            tensor = prepared;
        }
    }
    if (!tensor)
        return false;
    /* Some GPUs let the host touch no managed memory while any kernel runs. */
    object *options = is_on_device(tensor)
                          ? python_build("{s(ii)sO}", "dl_device", kDLCPU, 0, "copy", py._Py_TrueStruct)
                          : NULL;
    object *capsule = python_call_with(tensor, "__dlpack__", python_build("()"), options);
    bool ok = read_capsule(capsule, value);
    struct python_exception error;
    py.PyErr_Fetch(&error.type, &error.value, &error.traceback);
    py.Py_DecRef(capsule);
    py.Py_DecRef(tensor);
    py.PyErr_Restore(error.type, error.value, error.traceback);
    return ok;
}

static bool stop_at(object *given, struct reading reading)
{
    *reading.nested = python_build("O", given);
    return false;
}

static bool is_row_of(const struct value *part, const struct value *value)
{
    return part->dimensions + 1 == value->dimensions &&
           memcmp(part->shape, value->shape + 1, (size_t)part->dimensions * sizeof *part->shape) == 0;
}

/* Lists of numbers, or of arrays of one shape and type, stack into an array. */
static bool stack_list(object *given, struct value *value, struct reading reading)
{
    ssize_t count = py.PySequence_Size(given);
    bool regular = count > 0;
    for (ssize_t i = 0; regular && i < count; i++) {
        OWNED_VALUE struct value part = {0};
        OWNED object *item = py.PySequence_GetItem(given, i), *nested = NULL;
        struct reading inner = {reading.name, reading.nested ? &nested : NULL, reading.depth + 1};
        regular = item && !python_is(item, py.PyUnicode_Type) && read_value(item, &part, inner) &&
                  part.dimensions < MAX_DIMENSIONS && !(reading.nested && part.is_text);
        if (regular && i == 0) {
            value->dimensions = part.dimensions + 1;
            value->shape[0] = count;
            memcpy(value->shape + 1, part.shape, (size_t)part.dimensions * sizeof *part.shape);
            regular = make_room(value, part.format, part.item_size);
        }
        regular = regular && strcmp(part.format, value->format) == 0 &&
                  part.size * (size_t)count == value->size && (!reading.nested || is_row_of(&part, value));
        if (regular)
            memcpy(value->data + (size_t)i * part.size, part.data, part.size);
        py.PyErr_Clear();
    }
    if (!regular)
        value_clear(value);
    return regular;
}

/* For a list with both ints and floats, or with nothing. */
static bool stack_as_floats(object *given, struct value *value)
{
    ssize_t count = py.PySequence_Size(given);
    value->dimensions = 1;
    value->shape[0] = count;
    bool ok = make_room(value, "d", sizeof(double));
    for (ssize_t i = 0; ok && i < count; i++) {
        OWNED object *item = py.PySequence_GetItem(given, i);
        bool is_int = item && python_is(item, py.PyLong_Type) && !python_is(item, py.PyBool_Type);
        ok = is_int || (item && python_is(item, py.PyFloat_Type));
        double number = ((double *)value->data)[i] = ok ? py.PyFloat_AsDouble(item) : 0;
        ok = ok && !py.PyErr_Occurred() && (!is_int || fabs(number) < 0x1p53);
    }
    py.PyErr_Clear();
    if (!ok)
        value_clear(value);
    return ok;
}

/* Whether its repr says all there is to it, and no tolerance could apply. NaN marks a gap in a column. */
static bool is_exact(object *given, int depth)
{
    OWNED_TEXT char *type = python_type_name(given);
    if (strcmp(type, "float") == 0)
        return isnan(py.PyFloat_AsDouble(given));
    if (strcmp(type, "tuple") != 0 && (depth || strcmp(type, "list") != 0))
        return python_type_is(given, "str bytes int bool NoneType NAType date datetime timedelta Timestamp "
                                     "NaTType Timedelta Period Interval");
    bool exact = depth < 2;
    for (ssize_t i = 0; exact && i < py.PySequence_Size(given); i++) {
        OWNED object *item = py.PySequence_GetItem(given, i);
        exact = item && is_exact(item, depth + 1);
    }
    return exact;
}

static bool read_list(object *given, struct value *value, struct reading reading)
{
    if (stack_list(given, value, reading) || (reading.nested && stack_as_floats(given, value)))
        return true;
    if (!reading.nested || (py.PySequence_Size(given) > LONGEST_SPLIT_LIST && is_exact(given, 0)))
        return read_as_text(py.PyObject_Repr(given), value);
    return stop_at(given, reading);
}

/* A palette's indices say nothing without it. Pictures of bytes need no NumPy. */
static bool read_picture(object *given, struct value *value, struct reading reading)
{
    OWNED_TEXT char *mode = python_text(python_attribute(given, "mode"));
    if (mode[0] == 'P')
        return read_converted(python_call(given, "convert", "(s)", "RGBA"), value, reading);
    if (strchr("1IF", mode[0]))
        return read_converted(python_call_in("numpy", "asarray", "(O)", given), value, reading);
    OWNED object *bands = python_call(given, "getbands", "()");
    OWNED object *height = python_attribute(bands ? given : NULL, "height");
    OWNED object *width = python_attribute(height ? given : NULL, "width");
    if (!read_converted(python_call(width ? given : NULL, "tobytes", "()"), value, reading))
        return false;
    int64_t shape[] = {py.PyLong_AsLongLong(height), py.PyLong_AsLongLong(width), py.PySequence_Size(bands)};
    memcpy(value->shape, shape, sizeof shape);
    value->dimensions = shape[2] > 1 ? 3 : 2;
    return true;
}

static bool read_number(object *given, struct value *value)
{
    if (python_is(given, py.PyBool_Type))
        return read_scalar(&(char){(char)py.PyObject_IsTrue(given)}, "?", 1, value);
    if (python_is(given, py.PyFloat_Type))
        return read_scalar(&(double){py.PyFloat_AsDouble(given)}, "d", 8, value);
    if (python_is(given, py.PyComplex_Type))
        return read_scalar((double[]){py.PyComplex_RealAsDouble(given), py.PyComplex_ImagAsDouble(given)},
                           "Zd", 16, value);
    long long number = py.PyLong_AsLongLong(given);
    if (!py.PyErr_Occurred())
        return read_scalar(&number, "q", 8, value);
    py.PyErr_Clear();
    return read_as_text(python_call_in("builtins", "hex", "(O)", given), value);
}

/* What is no array. Text stands in only for types whose text is known to be whole. */
static bool read_other(object *given, struct value *value, struct reading reading)
{
    bool is_number = has(given, "__float__");
    if (has(given, "isoformat") || (is_number && (!reading.nested || has(given, "as_integer_ratio"))))
        return read_as_text(py.PyObject_Repr(given), value);
    if (is_number)
        return read_converted(python_call(given, "__float__", "()"), value, reading);
    if (reading.nested && given == py._Py_NoneStruct)
        return read_as_text(python_build("s", "<None>"), value);
    if (reading.nested && (python_type_has(given, "_member_map_") || python_type_has(given, "__fspath__") ||
                           python_type_has(given, "newbyteorder") ||
                           python_type_is(given, "dtype device type slice ellipsis timedelta UUID NAType "
                                                 "Period Interval")))
        return read_as_text(py.PyObject_Str(given), value);
    OWNED_TEXT char *type = python_type_name(given);
    py.PyErr_Format(*py.type_error,
                    "ctx.output takes numbers, text, arrays, and containers of those, but %s is of type %s",
                    reading.name, type);
    return false;
}

static bool read_value(object *given, struct value *value, struct reading reading)
{
    if (reading.depth > MAX_DIMENSIONS + DEEPEST_CONVERSION)
        return refuse("the value is nested too deeply");
    if (python_is(given, py.PyLong_Type) || python_is(given, py.PyFloat_Type) ||
        python_is(given, py.PyComplex_Type))
        return read_number(given, value);
    if (python_is(given, py.PyUnicode_Type))
        return read_as_text(py.PyObject_Str(given), value);
    enum nesting nesting = reading.nested ? nesting_of(given) : NESTING_NONE;
    bool is_list = python_is(given, py.PyList_Type) || python_is(given, py.PyTuple_Type);
    if (nesting && !(is_list && nesting == NESTING_SEQUENCE))
        return stop_at(given, reading);
    if (is_list)
        return read_list(given, value, reading);
    if (reading.nested && nesting_densifier(given))
        return read_converted(python_call(given, nesting_densifier(given), "()"), value, reading);
    if (reading.nested && python_type_has(given, "getbands"))
        return read_picture(given, value, reading);
    struct python_buffer buffer;
    if (py.PyObject_GetBuffer(given, &buffer, PYTHON_BUFFER_RECORDS) == 0) {
        bool usable = !holds_objects(buffer.format), ok = usable && read_buffer(&buffer, value);
        py.PyBuffer_Release(&buffer);
        if (usable)
            return ok;
    }
    py.PyErr_Clear();
    /* An array with no usable buffer holds strings, dates or objects. */
    if (has(given, "__array_interface__") && has(given, "tolist"))
        return read_converted(python_call(given, "tolist", "()"), value, reading);
    if (has(given, "__dlpack__")) {
        /* Asked first, since asking clears the exception. */
        bool has_another_way = has(given, "__array__");
        if (read_dlpack(given, value))
            return true;
        if (!has_another_way || py.PyErr_ExceptionMatches(*py.memory_error))
            return false;
        py.PyErr_Clear();
        value_clear(value);
    }
    if (has(given, "__array__"))
        return read_converted(python_call(given, "__array__", "()"), value, reading);
    if (has(given, "__array_interface__"))
        return read_converted(python_call_in("numpy", "asarray", "(O)", given), value, reading);
    return read_other(given, value, reading);
}

bool value_read(object *given, struct value *value, const char *name, object **nested)
{
    return read_value(given, value, (struct reading){name, .nested = nested});
}

bool value_read_whole(object *given, struct value *value)
{
    bool ok = read_value(given, value, (struct reading){.name = ""});
    py.PyErr_Clear();
    return ok;
}

bool value_of_bytes(const char *bytes, size_t size, const char *format, struct value *value)
{
    value->dimensions = 1;
    value->shape[0] = (int64_t)size;
    return make_room(value, format, 1) && memcpy(value->data, bytes, size);
}

bool value_equals(const struct value *left, const struct value *right)
{
    return left->size == right->size && left->dimensions == right->dimensions &&
           strcmp(left->format, right->format) == 0 &&
           memcmp(left->shape, right->shape, (size_t)left->dimensions * sizeof *left->shape) == 0 &&
           memcmp(left->data, right->data, left->size) == 0;
}

void value_clear(struct value *value)
{
    free(value->format);
    free(value->data);
    value->format = value->data = NULL;
    value->dimensions = 0;
    value->is_text = false;
}
