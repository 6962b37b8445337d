#include <string.h>

/* The probe is no library that a test could link to. */
#include "probe/base/operand.c" /* NOLINT(bugprone-suspicious-include) */
#include "tests/unit/unit.h"
#include "util/error.h"
#include "util/seeds.h"

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    RIP = OPERAND_INSTRUCTION,
    NONE = OPERAND_NONE
};

/* The bytes are GNU as's. */
static const struct {
    const char *text, *bytes;
    unsigned base, index, scale, width;
} moves[] = {
    {"mov %al,(%rbx)", "\x88\x03", RBX, NONE, 1, 1},
    {"mov %ax,2(%rsi)", "\x66\x89\x46\x02", RSI, NONE, 1, 2},
    {"movl $1,0(%rip)", "\xc7\x05\0\0\0\0\1\0\0\0", RIP, NONE, 1, 4},
    {"mov %rax,(%r12)", "\x49\x89\x04\x24", R12, NONE, 1, 8},
    {"mov %rax,0(%r13)", "\x49\x89\x45\0", R13, NONE, 1, 8},
    {"addq $1,8(%rdx,%r12,8)", "\x4a\x83\x44\xe2\x08\x01", RDX, R12, 8, 8},
    {"incl 0(,%rcx,4)", "\xff\x04\x8d\0\0\0\0", NONE, RCX, 4, 4},
    {"sete (%rdi)", "\x0f\x94\x07", RDI, NONE, 1, 1},
    {"movzwl (%rax),%eax", "\x0f\xb7\0", RAX, NONE, 1, 2},
    {"movss %xmm0,(%rax)", "\xf3\x0f\x11\0", RAX, NONE, 1, 4},
    {"movsd %xmm0,(%r8)", "\xf2\x41\x0f\x11\0", R8, NONE, 1, 8},
    {"movq %xmm0,(%rax)", "\x66\x0f\xd6\0", RAX, NONE, 1, 8},
    {"movdqu %xmm0,(%rax)", "\xf3\x0f\x7f\0", RAX, NONE, 1, 16},
    {"vmovups %ymm0,(%rcx)", "\xc5\xfc\x11\x01", RCX, NONE, 1, 32},
    {"vmovsd %xmm0,(%r9,%r10,2)", "\xc4\x81\x7b\x11\x04\x51", R9, R10, 2, 8},
    {"vmovupd %zmm0,64(%r11)", "\x62\xd1\xfd\x48\x11\x43\x01", R11, NONE, 1, 64},
    {"fstpt (%rbx)", "\xdb\x3b", RBX, NONE, 1, 10},
    {"rep stosq", "\xf3\x48\xab", RDI, NONE, 1, 8},
};

static struct operand decode(const char *bytes)
{
    return operand_decode((const unsigned char *)bytes);
}

START_TEST(registers_and_width_are_those_of_the_assembly)
{
    struct operand operand = decode(moves[_i].bytes);
    ck_assert_msg(operand.known && !operand.atomic && operand.base == moves[_i].base &&
                      operand.index == moves[_i].index && operand.scale == moves[_i].scale &&
                      operand.width == moves[_i].width,
                  "%s", moves[_i].text);
}

START_TEST(locks_exchanges_strings_and_thread_locals_are_told_apart)
{
    ck_assert(decode("\xf0\x48\xff\x03").atomic); /* lock incq (%rbx) */
    ck_assert(decode("\x87\x03").atomic);         /* xchg %eax,(%rbx) */
    ck_assert(!decode("\x64\x89\x03").known);     /* mov %eax,%fs:(%rbx) */
    ck_assert_uint_eq(decode("\xf3\x48\xab").string_length, 3);
    ck_assert_uint_eq(decode("\x89\x03").string_length, 0);
}

START_TEST(any_bytes_give_registers_that_exist_and_a_width_that_fits)
{
    uint64_t random = 1;
    for (int i = 0; i < 200000; i++) {
        unsigned char code[24] = {0};
        for (size_t at = 0; at < 16; at++)
            code[at] = (unsigned char)random_next(&random);
        struct operand operand = operand_decode(code);
        if (operand.base > NONE || operand.index > NONE || operand.index == RIP || !operand.width ||
            operand.width > OPERAND_WIDEST)
            ck_abort_msg("code %d", i);
    }
}

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, registers_and_width_are_those_of_the_assembly, 0, COUNT_OF(moves));
    tcase_add_test(tests, locks_exchanges_strings_and_thread_locals_are_told_apart);
    tcase_add_test(tests, any_bytes_give_registers_that_exist_and_a_width_that_fits);
}
