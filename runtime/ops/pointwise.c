/* Operators that read one element of each operand. */
#include "ops/op.h"

static bool same_shape_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS],
                            struct plan *plan, struct error *error)
{
    (void)attrs, (void)in, (void)plan, (void)error;
    return true;
}

static bool range_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS], struct plan *plan,
                       struct error *error)
{
    (void)in;
    plan->params.low = (float)attrs_get(attrs, "low").real;
    plan->params.high = (float)attrs_get(attrs, "high").real;
    return plan->params.low <= plan->params.high ||
           error_set(error, ERROR_VALUE, "the range from %g to %g is empty", plan->params.low,
                     plan->params.high);
}

static bool uniform_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS],
                         struct plan *plan, struct error *error)
{
    struct attr shape = attrs_get(attrs, "shape");
    plan->params.seed = (uint64_t)attrs_get(attrs, "seed").integer;
    return shape_make(&plan->shape, shape.length, shape.items, error) && range_plan(attrs, in, plan, error);
}

static bool add_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS], struct plan *plan,
                     struct error *error)
{
    plan->params.alpha = (float)attrs_get(attrs, "alpha").real;
    return shape_equal(in[INPUT], in[OTHER]) ||
           error_set(error, ERROR_VALUE, "add: shapes %s and %s differ", shape_text(in[INPUT]).text,
                     shape_text(in[OTHER]).text);
}

static bool concat_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS],
                        struct plan *plan, struct error *error)
{
    int rank = in[INPUT]->rank, given = (int)attrs_get(attrs, "axis").integer;
    if (given < -rank || given >= rank)
        return error_set(error, ERROR_VALUE, "concat: shape %s has no axis %d", shape_text(in[INPUT]).text,
                         given);
    int axis = given < 0 ? AXES + given : AXES - rank + given;
    plan->params.axis = axis;

    struct shape matching = *in[INPUT];
    matching.size[axis] = in[OTHER]->size[axis];
    if (!shape_equal(&matching, in[OTHER]))
        return error_set(error, ERROR_VALUE, "concat: shapes %s and %s differ outside axis %d",
                         shape_text(in[INPUT]).text, shape_text(in[OTHER]).text, given);
    int64_t sizes[AXES];
    for (int i = 0; i < AXES; i++)
        sizes[i] = (int64_t)in[INPUT]->size[i] + (i == axis ? in[OTHER]->size[i] : 0);
    return shape_make(&plan->shape, rank, sizes + AXES - rank, error);
}

static const struct op uniform_op = {uniform_plan, KERNEL_uniform, {0}};
static const struct op copy_op = {same_shape_plan, KERNEL_copy, {KERNEL_pass_grad}};
static const struct op add_op = {add_plan, KERNEL_add, {KERNEL_pass_grad, KERNEL_add_grad_other}};
static const struct op silu_op = {same_shape_plan, KERNEL_silu, {KERNEL_silu_grad}};
static const struct op clamp_op = {range_plan, KERNEL_clamp, {KERNEL_clamp_grad}};
static const struct op concat_op = {concat_plan, KERNEL_concat, {KERNEL_pass_grad, KERNEL_concat_grad_other}};

struct call call_uniform(const struct shape *shape, uint64_t seed, float low, float high, enum device device)
{
    struct attr sizes = {"shape", ATTR_SHAPE, .length = shape->rank};
    for (int i = 0; i < shape->rank; i++)
        sizes.items[i] = shape->size[AXES - shape->rank + i];
    struct attrs attrs = {{
        sizes,
        {"seed", ATTR_INT64, .integer = (int64_t)seed},
        {"low", ATTR_FLOAT, .real = low},
        {"high", ATTR_FLOAT, .real = high},
        {"device", ATTR_DEVICE, .integer = device},
    }};
    return (struct call){&uniform_op, attrs};
}

struct call call_copy(enum device device, enum memory_format format)
{
    struct attrs attrs = {{
        {"dtype", ATTR_DTYPE, .string = "float32"},
        {"device", ATTR_DEVICE, .integer = device},
        {"memory_format", ATTR_MEMORY_FORMAT, .integer = format},
    }};
    return (struct call){&copy_op, attrs};
}

/* A scalar operand is stored in the widest type, whatever the tensor's. */
struct call call_add(double alpha)
{
    return (struct call){&add_op, {{{"alpha", ATTR_COMPLEX, .real = alpha}}}};
}

struct call call_silu(void)
{
    return (struct call){.op = &silu_op};
}

struct call call_clamp(float low, float high)
{
    return (struct call){&clamp_op, {{{"low", ATTR_FLOAT, .real = low}, {"high", ATTR_FLOAT, .real = high}}}};
}

struct call call_concat(int axis)
{
    return (struct call){&concat_op, {{{"axis", ATTR_INT32, .integer = axis}}}};
}
