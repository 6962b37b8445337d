/* reference.Pipeline. Its methods release the GIL, since the first call waits for the compiler. */
#include "python/bindings.h"

#include "graph/pipeline.h"

struct pipeline_object {
    PyObject ob_base;
    struct pipeline *pipeline;
};

static PyTypeObject *pipeline_type;

static struct pipeline *unwrap(PyObject *self)
{
    return ((struct pipeline_object *)self)->pipeline;
}

static PyObject *pipeline_object_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"seed", "device", NULL};
    unsigned long long seed = 0;
    enum device device = DEVICE_CPU;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|KO&:Pipeline", names, &seed, parse_device, &device))
        return NULL;
    struct error error;
    PyThreadState *state = PyEval_SaveThread();
    struct pipeline *pipeline = pipeline_new(seed, device, &error);
    PyEval_RestoreThread(state);
    if (!pipeline)
        return convert_error(&error);
    struct pipeline_object *object = PyObject_New(struct pipeline_object, type);
    if (object)
        object->pipeline = pipeline;
    else
        pipeline_free(pipeline);
    return (PyObject *)object;
}

static void pipeline_dealloc(PyObject *self)
{
    pipeline_free(unwrap(self));
    PyObject_Free(self);
    Py_DECREF(pipeline_type);
}

static PyObject *pipeline_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"edges", "steps", "seed", NULL};
    struct tensor *edges;
    int steps = 8;
    unsigned long long seed = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&|iK:Pipeline", names, parse_tensor, &edges, &steps,
                                     &seed))
        return NULL;
    struct error error;
    PyThreadState *state = PyEval_SaveThread();
    struct tensor *image = pipeline_run(unwrap(self), edges, steps, seed, &error);
    PyEval_RestoreThread(state);
    return tensor_wrap(image, &error);
}

static bool describe(PyObject *operators, const struct graph *graph)
{
    bool described = true;
    for (int i = 0; described && i < graph->count; i++) {
        PyObject *attrs = convert_attrs(&graph->nodes[i].call.attrs);
        described = attrs && PyDict_SetItemString(operators, graph->nodes[i].name, attrs) == 0;
        Py_XDECREF(attrs);
    }
    return described;
}

static PyObject *pipeline_attributes(PyObject *self, PyObject *argument)
{
    struct shape shape;
    if (!parse_shape(argument, &shape))
        return NULL;
    struct error error;
    struct graph graphs[STAGE_COUNT];
    PyThreadState *state = PyEval_SaveThread();
    bool traced = pipeline_graphs(unwrap(self), &shape, graphs, &error);
    PyEval_RestoreThread(state);

    PyObject *operators = traced ? PyDict_New() : convert_error(&error);
    for (int i = 0; traced && operators && i < STAGE_COUNT; i++)
        if (!describe(operators, &graphs[i]))
            Py_CLEAR(operators);
    return operators;
}

static PyMethodDef methods[] = {
    {"attributes", pipeline_attributes, METH_O,
     "Return each operator's attributes, as it runs for edges of this shape."},
    {0},
};

bool pipeline_type_init(PyObject *module)
{
    static PyType_Slot slots[] = {
        {Py_tp_doc, "Turns an edge map into an RGB image, through graphs that all input shapes share."},
        {Py_tp_new, pipeline_object_new},
        {Py_tp_dealloc, pipeline_dealloc},
        {Py_tp_call, pipeline_call},
        {Py_tp_methods, methods},
        {0},
    };
    static PyType_Spec spec = {"reference.Pipeline", sizeof(struct pipeline_object), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    if (!pipeline_type)
        pipeline_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return convert_export(module, "Pipeline", (PyObject *)pipeline_type);
}
