/* code_tables.h: reads the packed tables of a Python code object. Pure, and accepts any bytes. `offset` is
 * that of an instruction, in bytes. */
#ifndef GILROY_INSPECT_CODE_TABLES_H
#define GILROY_INSPECT_CODE_TABLES_H

#include "inspect/layout.h"

struct code_table {
    const uint8_t *bytes;
    size_t size;
};

/* 0 where the instruction has no line. */
int64_t code_tables_line(struct code_table lines, enum line_format format, int first_line, int64_t offset);
/* How many of the frame's values an exception there would leave in place. Those are sure to be in use. */
uint32_t code_tables_kept_values(struct code_table handlers, int64_t offset);

#endif
