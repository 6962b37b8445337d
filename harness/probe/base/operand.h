/* operand.h: the memory operand of an x86-64 instruction that is known to have one. Pure.
 * The displacement is left out, since its scale varies with the opcode. One fault's address gives it. */
#ifndef GILROY_PROBE_BASE_OPERAND_H
#define GILROY_PROBE_BASE_OPERAND_H

#include <stdbool.h>

/* Beside the general registers, which are 0 to 15. */
enum { OPERAND_FIRST_ARGUMENT = 7, OPERAND_INSTRUCTION = 16, OPERAND_NONE = 17, OPERAND_WIDEST = 64 };

struct operand {
    bool known; /* false for thread-local storage, and for vectors of addresses */
    bool atomic;
    unsigned base, index, scale;
    unsigned width;         /* in bytes: right for moves and arithmetic, and at most a register's otherwise */
    unsigned string_length; /* of a string instruction, which one step may not finish; else 0 */
};

/* Reads no byte past the instruction. */
struct operand operand_decode(const unsigned char *code);

#endif
