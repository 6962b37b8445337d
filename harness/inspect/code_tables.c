#include "inspect/code_tables.h"

enum { INSTRUCTION_SIZE = 2, DIGIT_BITS = 6, DIGIT = 63, MORE_DIGITS = 64, OPENS_ENTRY = 128 };
enum { NO_LINE_STEP = -128 };
enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NO_LINE = 15 };

/* Past the end, it gives zeros. */
static uint8_t take_byte(struct code_table *table)
{
    if (!table->size)
        return 0;
    table->size--;
    return *table->bytes++;
}

static uint32_t take_low_digits_first(struct code_table *table)
{
    uint32_t number = 0, weight = 1;
    for (uint8_t byte = MORE_DIGITS; byte & MORE_DIGITS; weight <<= DIGIT_BITS) {
        byte = take_byte(table);
        number += (byte & DIGIT) * weight;
    }
    return number;
}

static uint32_t take_high_digits_first(struct code_table *table)
{
    uint32_t number = 0;
    for (uint8_t byte = MORE_DIGITS; byte & MORE_DIGITS;) {
        byte = take_byte(table);
        number = number << DIGIT_BITS | (byte & DIGIT);
    }
    return number;
}

/* Each pair says how far on the next line begins, and by how much its number differs. */
static int64_t line_by_steps(struct code_table table, int64_t line, int64_t offset)
{
    while (table.size && (offset -= take_byte(&table)) >= 0)
        line += (int8_t)take_byte(&table);
    return line;
}

/* Each pair is the length of a range of instructions, and the step to its line. */
static int64_t line_by_ranges(struct code_table table, int64_t line, int64_t offset)
{
    while (table.size) {
        offset -= take_byte(&table);
        int8_t step = (int8_t)take_byte(&table);
        line += step == NO_LINE_STEP ? 0 : step;
        if (offset < 0)
            return step == NO_LINE_STEP ? 0 : line;
    }
    return 0;
}

/* An entry opens with its form and its length. The columns that follow are passed over. */
static int64_t line_with_columns(struct code_table table, int64_t line, int64_t offset)
{
    while (table.size) {
        uint8_t opening = take_byte(&table), form = opening >> 3 & 15;
        if (!(opening & OPENS_ENTRY))
            continue;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG) {
            uint32_t step = take_low_digits_first(&table);
            line += step & 1 ? -(int64_t)(step >> 1) : step >> 1;
        } else if (form >= FORM_ONE_LINE && form != FORM_NO_LINE) {
            line += form - FORM_ONE_LINE;
        }
        offset -= ((opening & 7) + 1) * INSTRUCTION_SIZE;
        if (offset < 0)
            return form == FORM_NO_LINE ? 0 : line;
    }
    return 0;
}

int64_t code_tables_line(struct code_table lines, enum line_format format, int first_line, int64_t offset)
{
    /* A frame that has not begun is before its first instruction. */
    int64_t line = offset < 0                  ? first_line
                   : format == LINES_BY_STEPS  ? line_by_steps(lines, first_line, offset)
                   : format == LINES_BY_RANGES ? line_by_ranges(lines, first_line, offset)
                                               : line_with_columns(lines, first_line, offset);
    return line > 0 ? line : 0;
}

uint32_t code_tables_kept_values(struct code_table handlers, int64_t offset)
{
    while (handlers.size) {
        int64_t start = take_high_digits_first(&handlers), length = take_high_digits_first(&handlers);
        take_high_digits_first(&handlers);
        uint32_t depth_and_flag = take_high_digits_first(&handlers);
        if (offset >= start * INSTRUCTION_SIZE && offset < (start + length) * INSTRUCTION_SIZE)
            return depth_and_flag >> 1;
    }
    return 0;
}
