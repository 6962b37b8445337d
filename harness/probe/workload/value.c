#include "probe/workload/value.h"

#include <dlpack/dlpack.h>

/* Newer than the oldest DLPack header that we build with. */
enum { DLPACK_BOOL = 6, DEEPEST_CONVERSION = 4 };

static bool read_value(object *given, struct value *value, int depth);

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
static bool read_converted(object *converted, struct value *value, int depth)
{
    bool ok = converted && read_value(converted, value, depth + 1);
    py.Py_DecRef(converted);
    return ok;
}

static bool read_as_text(object *text, struct value *value)
{
    object *bytes = text ? py.PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace") : NULL;
    py.Py_DecRef(text);
    return read_converted(bytes, value, 0);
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
    if (!buffer->data || !value->size)
        return true;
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
    if (tensor->device.device_type != kDLCPU && tensor->device.device_type != kDLCUDAHost)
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

static bool has(object *given, const char *name)
{
    OWNED object *member = python_optional(given, name);
    return member != NULL;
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
    object *options = is_on_device(tensor) ? python_build("{s(ii)}", "dl_device", kDLCPU, 0) : NULL;
    object *capsule = python_call_with(tensor, "__dlpack__", python_build("()"), options);
    bool ok = read_capsule(capsule, value);
    struct python_exception error;
    py.PyErr_Fetch(&error.type, &error.value, &error.traceback);
    py.Py_DecRef(capsule);
    py.Py_DecRef(tensor);
    py.PyErr_Restore(error.type, error.value, error.traceback);
    return ok;
}

/* Lists of numbers, or of arrays of one shape and type, stack into an array. Any other list is text. */
static bool read_list(object *given, struct value *value, int depth)
{
    ssize_t count = py.PySequence_Size(given);
    bool regular = count > 0;
    for (ssize_t i = 0; regular && i < count; i++) {
        OWNED_VALUE struct value part = {0};
        OWNED object *item = py.PySequence_GetItem(given, i);
        regular = item && !python_is(item, py.PyUnicode_Type) && read_value(item, &part, depth + 1) &&
                  part.dimensions < MAX_DIMENSIONS;
        if (regular && i == 0) {
            value->dimensions = part.dimensions + 1;
            value->shape[0] = count;
            memcpy(value->shape + 1, part.shape, (size_t)part.dimensions * sizeof *part.shape);
            regular = make_room(value, part.format, part.item_size);
        }
        regular =
            regular && strcmp(part.format, value->format) == 0 && part.size * (size_t)count == value->size;
        if (regular)
            memcpy(value->data + (size_t)i * part.size, part.data, part.size);
        py.PyErr_Clear();
    }
    if (regular)
        return true;
    value_clear(value);
    return read_as_text(py.PyObject_Repr(given), value);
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

static bool read_value(object *given, struct value *value, int depth)
{
    if (depth > MAX_DIMENSIONS + DEEPEST_CONVERSION)
        return refuse("the value is nested too deeply");
    if (python_is(given, py.PyLong_Type) || python_is(given, py.PyFloat_Type) ||
        python_is(given, py.PyComplex_Type))
        return read_number(given, value);
    if (python_is(given, py.PyUnicode_Type))
        return read_as_text(py.PyObject_Str(given), value);
    if (python_is(given, py.PyList_Type) || python_is(given, py.PyTuple_Type))
        return read_list(given, value, depth);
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
        return read_converted(python_call(given, "tolist", "()"), value, depth);
    if (has(given, "__dlpack__")) {
        if (read_dlpack(given, value))
            return true;
        if (!has(given, "__array__") || py.PyErr_ExceptionMatches(*py.memory_error))
            return false;
        py.PyErr_Clear();
        value_clear(value);
    }
    if (has(given, "__array__"))
        return read_converted(python_call(given, "__array__", "()"), value, depth);
    if (has(given, "__array_interface__"))
        return read_converted(python_call_in("numpy", "asarray", "(O)", given), value, depth);
    if (has(given, "__float__") || has(given, "isoformat"))
        return read_as_text(py.PyObject_Repr(given), value);
    OWNED_TEXT char *type = python_type_name(given);
    py.PyErr_Format(*py.type_error,
                    "ctx.output takes bytes, text, a number, a list, or an object with the buffer protocol, "
                    "__dlpack__ or __array__, not %s",
                    type);
    return false;
}

bool value_read(object *given, struct value *value)
{
    return read_value(given, value, 0);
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
}
