/* output.h: ctx.output and ctx.attrs. Only a value that differs from those before it is stored. */
#ifndef GILROY_PROBE_WORKLOAD_OUTPUT_H
#define GILROY_PROBE_WORKLOAD_OUTPUT_H

#include "probe/base/python.h"
#include "probe/features/fault.h"

typedef object *output_function(const struct step *step, object *arguments, object *keywords);

output_function output_record, output_record_attributes;

/* Before another trial in the same process. */
void output_forget(void);

#endif
