#include "probe/base/operand.h"

enum { LONGEST_INSTRUCTION = 15, NO_INDEX = 4, HAS_SIB = 4, NO_BASE = 5 };

/* In the order in which VEX and EVEX number them. */
enum prefix { PREFIX_NONE, PREFIX_66, PREFIX_F3, PREFIX_F2 };

struct encoding {
    bool locked, segmented, wide, high_index, high_base;
    enum prefix prefix;
    unsigned map, vector_bytes;
    const unsigned char *opcode;
};

static const unsigned char *read_prefixes(const unsigned char *code, struct encoding *encoding)
{
    for (const unsigned char *end = code + LONGEST_INSTRUCTION; code < end; code++) {
        if (*code == 0xf0)
            encoding->locked = true;
        else if (*code == 0xf2 || *code == 0xf3)
            encoding->prefix = *code == 0xf2 ? PREFIX_F2 : PREFIX_F3;
        else if (*code == 0x66)
            encoding->prefix = encoding->prefix ? encoding->prefix : PREFIX_66;
        else if (*code == 0x64 || *code == 0x65 || *code == 0x67)
            encoding->segmented = true;
        else if ((*code & 0xe7) != 0x26)
            break;
    }
    return code;
}

static void read_vector_prefix(const unsigned char *code, struct encoding *encoding)
{
    bool is_short = code[0] == 0xc5, is_evex = code[0] == 0x62;
    unsigned last = code[is_short ? 1 : 2];
    encoding->high_index = !is_short && !(code[1] & 0x40);
    encoding->high_base = !is_short && !(code[1] & 0x20);
    encoding->wide = !is_short && last & 0x80;
    encoding->map = is_short ? 1 : code[1] & 7U;
    encoding->prefix = last & 3;
    encoding->vector_bytes = 16U << (is_evex ? (code[3] >> 5 & 3U) % 3 : last >> 2 & 1);
    encoding->opcode = code + (is_short ? 2 : is_evex ? 4 : 3);
}

static struct encoding read_encoding(const unsigned char *code)
{
    struct encoding encoding = {.vector_bytes = 16};
    code = read_prefixes(code, &encoding);
    if (*code == 0xc4 || *code == 0xc5 || *code == 0x62) {
        read_vector_prefix(code, &encoding);
        return encoding;
    }
    if ((*code & 0xf0) == 0x40) {
        encoding.wide = *code & 8;
        encoding.high_index = *code & 2;
        encoding.high_base = *code++ & 1;
    }
    if (*code == 0x0f)
        encoding.map = code[1] == 0x38 ? 2 : code[1] == 0x3a ? 3 : 1;
    encoding.opcode = code + (encoding.map > 1 ? 2 : encoding.map);
    return encoding;
}

static unsigned word_width(const struct encoding *encoding)
{
    return encoding->wide ? 8 : encoding->prefix == PREFIX_66 ? 2 : 4;
}

static unsigned plain_width(const struct encoding *encoding)
{
    unsigned opcode = *encoding->opcode, extension = opcode == 0xff ? encoding->opcode[1] >> 3 & 7U : 0;
    if (opcode == 0xdb) /* x87, which alone has ten bytes */
        return 10;
    if ((opcode & 0xf8) == 0xd8)
        return opcode & 4 ? 8 : 4;
    if (opcode == 0x8f || extension >= 2) /* pops, calls, jumps and pushes */
        return 8;
    if (opcode == 0x63)
        return 4;
    return opcode & 1 ? word_width(encoding) : 1;
}

static unsigned two_byte_width(const struct encoding *encoding)
{
    unsigned opcode = *encoding->opcode, row = opcode >> 4;
    if (row == 9 || opcode == 0xb0 || opcode == 0xb6 || opcode == 0xbe || opcode == 0xc0)
        return 1;
    if (opcode == 0xb7 || opcode == 0xbf)
        return 2;
    if (row == 4 || row == 0xa || row == 0xb || opcode == 0xc1 || opcode == 0xc3)
        return word_width(encoding);
    if (opcode == 0x6f || opcode == 0x7f)
        return encoding->vector_bytes;
    if (opcode == 0x6e || opcode == 0x7e)
        return encoding->wide || encoding->prefix == PREFIX_F3 ? 8 : 4;
    if (opcode == 0xd6 || (opcode & 0xfa) == 0x12 || encoding->prefix == PREFIX_F2)
        return 8;
    return encoding->prefix == PREFIX_F3 ? 4 : encoding->vector_bytes;
}

static void read_address(const struct encoding *encoding, struct operand *operand)
{
    unsigned modrm = encoding->opcode[1], mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == HAS_SIB;
    if (has_sib) {
        unsigned sib = encoding->opcode[2], index = (sib >> 3 & 7) + (encoding->high_index ? 8 : 0);
        operand->index = index == NO_INDEX ? OPERAND_NONE : index;
        operand->scale = 1U << (sib >> 6);
        base = sib & 7;
    }
    operand->known &= mode != 3;
    operand->base = base + (encoding->high_base ? 8 : 0);
    if (mode == 0 && base == NO_BASE)
        operand->base = has_sib ? OPERAND_NONE : OPERAND_INSTRUCTION;
}

struct operand operand_decode(const unsigned char *code)
{
    struct encoding encoding = read_encoding(code);
    unsigned opcode = *encoding.opcode, row = opcode >> 4;
    struct operand operand = {
        .known = !encoding.segmented,
        .atomic = encoding.locked || (!encoding.map && (opcode & 0xfe) == 0x86),
        .base = OPERAND_NONE,
        .index = OPERAND_NONE,
        .scale = 1,
        .width = !encoding.map       ? plain_width(&encoding)
                 : encoding.map == 1 ? two_byte_width(&encoding)
                                     : encoding.vector_bytes,
    };
    if (!encoding.map && ((opcode & 0xfe) == 0xa4 || (opcode & 0xfe) == 0xaa)) {
        operand.base = OPERAND_FIRST_ARGUMENT;
        operand.string_length = (unsigned)(encoding.opcode + 1 - code);
    } else if (encoding.map == 2 ? (opcode & 0xfc) == 0x90 || (opcode & 0xfc) == 0xa0
                                 : !encoding.map && (row == 5 || row == 0xa)) {
        operand.known = false;
    } else {
        read_address(&encoding, &operand);
    }
    return operand;
}
