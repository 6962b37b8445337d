/* The operators as Python functions. Each returns at once, with a value that is still to come. */
#include "python/bindings.h"

#include <string.h>

static PyObject *apply(struct call call, struct tensor *input, struct tensor *other, struct tensor *bias)
{
    struct error error;
    return tensor_wrap(op_apply(call, input, other, bias, &error), &error);
}

static PyObject *reference_conv2d(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"input", "weight", "bias", "stride", "padding", NULL};
    struct tensor *input, *weight, *bias = NULL;
    struct pair stride = {1, 1}, padding = {0, 0};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O&|O&O&O&:conv2d", names, parse_tensor, &input,
                                     parse_tensor, &weight, parse_optional_tensor, &bias, parse_pair, &stride,
                                     parse_pair, &padding))
        return NULL;
    return apply(call_conv(weight, stride, padding, input->format), input, weight, bias);
}

static PyObject *reference_group_norm(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"input", "groups", "weight", "bias", "epsilon", NULL};
    struct tensor *input, *weight = NULL, *bias = NULL;
    int groups;
    double epsilon = 1e-5;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&i|O&O&d:group_norm", names, parse_tensor, &input,
                                     &groups, parse_optional_tensor, &weight, parse_optional_tensor, &bias,
                                     &epsilon))
        return NULL;
    return apply(call_group_norm(groups, epsilon), input, weight, bias);
}

static PyObject *reference_silu(PyObject *module, PyObject *argument)
{
    (void)module;
    struct tensor *input;
    return parse_tensor(argument, &input) ? apply(call_silu(), input, NULL, NULL) : NULL;
}

static PyObject *reference_clamp(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"input", "low", "high", NULL};
    struct tensor *input;
    float low, high;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&ff:clamp", names, parse_tensor, &input, &low, &high))
        return NULL;
    return apply(call_clamp(low, high), input, NULL, NULL);
}

static PyObject *reference_add(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"input", "other", "alpha", NULL};
    struct tensor *input, *other;
    double alpha = 1.0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O&|d:add", names, parse_tensor, &input, parse_tensor,
                                     &other, &alpha))
        return NULL;
    return apply(call_add(alpha), input, other, NULL);
}

static PyObject *reference_concat(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"input", "other", "axis", NULL};
    struct tensor *input, *other;
    int axis = 1;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O&|i:concat", names, parse_tensor, &input,
                                     parse_tensor, &other, &axis))
        return NULL;
    return apply(call_concat(axis), input, other, NULL);
}

static PyObject *reference_upsample(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"input", "size", "mode", "align_corners", NULL};
    struct tensor *input;
    struct pair size;
    const char *mode = "nearest";
    int align_corners = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O&|sp:upsample", names, parse_tensor, &input,
                                     parse_pair, &size, &mode, &align_corners))
        return NULL;
    bool bilinear = strcmp(mode, "bilinear") == 0;
    if (!bilinear && strcmp(mode, "nearest") != 0)
        return PyErr_Format(PyExc_ValueError, "upsample: unknown mode '%s'; use 'nearest' or 'bilinear'",
                            mode);
    return apply(call_upsample(&input->shape, size, bilinear, align_corners), input, NULL, NULL);
}

PyMethodDef operator_functions[] = {
    KEYWORD_METHOD("conv2d", reference_conv2d, "Convolve with a weight of shape (out, in, height, width)."),
    KEYWORD_METHOD("group_norm", reference_group_norm, "Normalise each group of channels of each sample."),
    {"silu", reference_silu, METH_O, "Return input * sigmoid(input)."},
    KEYWORD_METHOD("clamp", reference_clamp, "Limit each element to a range."),
    KEYWORD_METHOD("add", reference_add, "Return input + alpha * other, for tensors of one shape."),
    KEYWORD_METHOD("concat", reference_concat, "Join two tensors along an axis."),
    KEYWORD_METHOD("upsample", reference_upsample,
                   "Resample to a height and width: 'nearest' or 'bilinear'."),
    {0},
};
