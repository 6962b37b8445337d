/* reference.grad */
#include "python/bindings.h"

#include "core/defects.h"
#include "ops/autograd.h"

/* Both are owned, and both stay NULL for an input that the output does not depend on. */
struct result {
    struct tensor *gradient;
    PyObject *object;
};

/* Runs on an autograd worker, without the GIL: the waiting thread makes the objects. */
static void gradient_ready(void *context, size_t index, struct tensor *gradient)
{
    struct result *result = (struct result *)context + index;
    if (defect_is_on(DEFECT_UNLOCKED_GRADIENT))
        result->object = tensor_wrap(tensor_retain(gradient), NULL);
    else
        result->gradient = tensor_retain(gradient);
}

static PyObject *result_take(struct result *result)
{
    struct result taken = *result;
    *result = (struct result){0};
    if (taken.gradient)
        return tensor_wrap(taken.gradient, NULL);
    return taken.object ? taken.object : convert_none();
}

static PyObject *run_backward(struct backward *backward, struct result *results)
{
    struct error error;
    backward->ready = gradient_ready;
    backward->context = results;
    PyThreadState *state = PyEval_SaveThread();
    bool succeeded = autograd_run(backward, &error);
    PyEval_RestoreThread(state);

    PyObject *tuple = succeeded ? PyTuple_New((Py_ssize_t)backward->count) : convert_error(&error);
    for (size_t i = 0; i < backward->count; i++) {
        PyObject *item = tuple ? result_take(&results[i]) : NULL;
        if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(tuple);
        tensor_release(results[i].gradient);
        Py_XDECREF(results[i].object);
    }
    return tuple;
}

static PyObject *reference_grad(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"output", "inputs", "gradient", NULL};
    struct backward backward = {0};
    PyObject *given;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O|O&:grad", names, parse_tensor, &backward.output,
                                     &given, parse_optional_tensor, &backward.gradient))
        return NULL;
    PyObject *objects = PySequence_Tuple(given); /* another thread could change a list meanwhile */
    if (!objects)
        return NULL;
    backward.count = (size_t)PyTuple_Size(objects);
    struct tensor **inputs = PyMem_Calloc(backward.count, sizeof(struct tensor *));
    struct result *results = PyMem_Calloc(backward.count, sizeof *results);
    backward.inputs = inputs;

    bool parsed = inputs && results;
    if (!parsed)
        PyErr_NoMemory();
    for (size_t i = 0; parsed && i < backward.count; i++)
        parsed = parse_tensor(PyTuple_GetItem(objects, (Py_ssize_t)i), &inputs[i]);
    PyObject *gradients = parsed ? run_backward(&backward, results) : NULL;
    PyMem_Free(results);
    PyMem_Free(inputs);
    Py_DECREF(objects);
    return gradients;
}

PyMethodDef autograd_functions[] = {
    KEYWORD_METHOD("grad", reference_grad,
                   "Return the output's gradient for each input, or None if it is unused."),
    {0},
};
