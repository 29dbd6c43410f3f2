// What the assembler writes, for every register and kind of operand, is what GNU objdump reads.
#include "amno/native/assembler.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#define REGISTERS 16
enum { LINE = 160 };
static const char *const names[REGISTERS] = {"rbx", "rbp", "r14", "r15", "rsp", "rax", "rdx", "rsi",
                                             "rdi", "r8",  "r9",  "r10", "r11", "rcx", "r12", "r13"};
static const char *const halves[REGISTERS] = {"ebx", "ebp", "r14d", "r15d", "esp",  "eax", "edx",  "esi",
                                              "edi", "r8d", "r9d",  "r10d", "r11d", "ecx", "r12d", "r13d"};
static const char *const low_bytes[REGISTERS] = {"bl",  "bpl", "r14b", "r15b", "spl",  "al", "dl",   "sil",
                                                 "dil", "r8b", "r9b",  "r10b", "r11b", "cl", "r12b", "r13b"};
static const int64_t offsets[] = {0, 8, 127, 128, -128, -129, INT32_MAX, INT32_MIN};
static const char *const jumps[] = {"je", "jne", "jl", "jge", "jg", "jle"};

static amno_assembler as;
static netfmt_buffer expected;
static amno_label start;
#define EXPECT(...) (netfmt_put_format(&expected, __VA_ARGS__), netfmt_put_text(&expected, "\n"))

static const char *address(amno_register base, int64_t offset) {
    static char text[LINE];
    if (offset == 0 && strcmp(names[base], "rbp") != 0 && strcmp(names[base], "r13") != 0)
        snprintf(text, sizeof text, "[%s]", names[base]);
    else
        snprintf(text, sizeof text, "[%s%c0x%" PRIx64 "]", names[base], offset < 0 ? '-' : '+',
                 (uint64_t)(offset < 0 ? -offset : offset));
    return text;
}

static int begin(void **state) {
    (void)state;
    as = (amno_assembler){0};
    expected = (netfmt_buffer){0};
    amno_asm_place(&as, start = amno_asm_label(&as));
    return 0;
}

// Instructions that only pad are passed over, but a wrong length among them would spoil what follows.
static void check(void) {
    amno_asm_link(&as);
    char path[] = "/tmp/amno-code-XXXXXX", line[LINE];
    const int file = mkstemp(path);
    assert_int_equal(write(file, as.sections[0].items, as.sections[0].count), as.sections[0].count);
    close(file);
    snprintf(
        line, sizeof line,
        "x86_64-linux-gnu-objdump -Dz -b binary -m i386:x86-64 -M intel --no-show-raw-insn %s | cut -sf2 | tr -s ' '",
        path);
    FILE *listing = popen(line, "r"); // NOLINT(cert-env33-c)
    netfmt_put(&expected, "", 1);
    char *rest = NULL, *wanted = strtok_r((char *)expected.items, "\n", &rest);
    while (fgets(line, sizeof line, listing)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "nop", 3) == 0 || strcmp(line, "xchg ax,ax") == 0) continue;
        assert_non_null(wanted);
        assert_string_equal(line, wanted);
        wanted = strtok_r(NULL, "\n", &rest);
    }
    assert_int_equal(pclose(listing), 0);
    assert_null(wanted);
    unlink(path);
    free(expected.items);
    amno_asm_free(&as);
}

static void moves(void **state) {
    (void)state;
    for (amno_register r = 0; r < REGISTERS; r++) {
        for (amno_register base = 0; base < REGISTERS; base++) {
            amno_asm_move(&as, amno_in(r), amno_in(base));
            if (r != base) EXPECT("mov %s,%s", names[r], names[base]);
            for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
                amno_asm_move(&as, amno_in(r), amno_at(base, offsets[i]));
                EXPECT("mov %s,QWORD PTR %s", names[r], address(base, offsets[i]));
                amno_asm_move(&as, amno_at(base, offsets[i]), amno_in(r));
                EXPECT("mov QWORD PTR %s,%s", address(base, offsets[i]), names[r]);
            }
        }
        const uint64_t words[] = {0, 1, UINT32_MAX, UINT64_MAX, UINT64_C(1) << 32, UINT64_C(0xFFFFFFFF7FFFFFFF)};
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) amno_asm_move(&as, amno_in(r), amno_word(words[i]));
        EXPECT("xor %s,%s\nmov %s,0x1\nmov %s,0xffffffff", halves[r], halves[r], halves[r], halves[r]);
        EXPECT("mov %s,0xffffffffffffffff\nmovabs %s,0x100000000", names[r], names[r]);
        EXPECT("movabs %s,0xffffffff7fffffff", names[r]);
        amno_asm_move(&as, amno_at(r, 8), amno_word(UINT64_MAX));
        EXPECT("mov QWORD PTR [%s+0x8],0xffffffffffffffff", names[r]);
        amno_asm_move(&as, amno_at(r, 8), amno_word(UINT32_MAX));
        EXPECT("mov edx,0xffffffff\nmov QWORD PTR [%s+0x8],rdx", names[r]);
        amno_asm_move(&as, amno_at(r, 8), amno_at(r, 16));
        EXPECT("mov rdx,QWORD PTR [%s+0x10]\nmov QWORD PTR [%s+0x8],rdx", names[r], names[r]);
    }
    check();
}

static void operate_on_registers(amno_register to, amno_register other) {
    static const char *const mnemonics[] = {"add", "sub", "imul", "and", "or", "xor"};
    const char *a = names[to], *b = names[other];
    for (amno_operation operation = AMNO_PLUS; operation <= AMNO_XOR; operation++) {
        amno_asm_operate(&as, operation, to, to, amno_in(other));
        EXPECT("%s %s,%s", mnemonics[operation], a, b);
        amno_asm_operate(&as, operation, to, other, amno_at(other, -8));
        EXPECT("mov %s,%s\n%s %s,QWORD PTR [%s-0x8]", a, b, mnemonics[operation], a, b);
    }
    amno_asm_operate(&as, AMNO_MINUS, to, other, amno_in(to));
    EXPECT("neg %s\nadd %s,%s", a, a, b);
    amno_asm_operate(&as, AMNO_PLUS, to, other, amno_word(1000));
    EXPECT("lea %s,[%s+0x3e8]", a, b);
    amno_asm_operate(&as, AMNO_TIMES, to, other, amno_word(127));
    amno_asm_checked(&as, AMNO_TIMES, to, other, amno_word(128), start);
    EXPECT("imul %s,%s,0x7f\nimul %s,%s,0x80\njo 0x0", a, b, a, b);
    amno_asm_operate(&as, AMNO_LEAST, to, to, amno_in(other));
    amno_asm_operate(&as, AMNO_GREATEST, to, to, amno_in(other));
    EXPECT("cmp %s,%s\ncmovg %s,%s\ncmp %s,%s\ncmovl %s,%s", a, b, a, b, a, b, a, b);
    amno_asm_operate(&as, AMNO_SHIFT_DOWN_SIGNED, to, to, amno_in(other));
    EXPECT("mov rdx,%s\nxchg rdx,rcx\nsar %s,cl\nxchg rdx,rcx", b, strcmp(a, "rcx") == 0 ? "rdx" : a);
    amno_asm_multiply_high(&as, other, UINT64_C(0xAAAAAAAAAAAAAAAB));
    EXPECT("movabs rax,0xaaaaaaaaaaaaaaab\nmul %s", b);
}

static void arithmetic(void **state) {
    (void)state;
    for (amno_register r = AMNO_R_VALUE; r < REGISTERS; r++) {
        for (amno_register other = AMNO_R_VALUE; other < REGISTERS; other++) {
            if (other != r) operate_on_registers(r, other);
        }
        amno_asm_checked(&as, AMNO_PLUS, r, r, amno_word(127), start);
        EXPECT("add %s,0x7f\njo 0x0", names[r]);
        amno_asm_operate(&as, AMNO_AND, r, r, amno_word((uint64_t)-129));
        EXPECT("and %s,0xffffffffffffff7f", names[r]);
        amno_asm_operate(&as, AMNO_XOR, r, r, amno_word(UINT64_C(1) << 31));
        EXPECT("mov edx,0x80000000\nxor %s,rdx", names[r]);
        amno_asm_operate(&as, AMNO_SHIFT_UP, r, r, amno_word(3));
        amno_asm_operate(&as, AMNO_SHIFT_DOWN, r, r, amno_word(63));
        EXPECT("shl %s,0x3\nshr %s,0x3f", names[r], names[r]);
        amno_asm_increase(&as, amno_at(r, 16), -1);
        EXPECT("add QWORD PTR [%s+0x10],0xffffffffffffffff", names[r]);
    }
    check();
}

static void division_has_a_rare_path(void **state) {
    (void)state;
    amno_asm_divide(&as, AMNO_R_VALUE, AMNO_R_VALUE + 2);
    EXPECT("mov rax,rsi\nmov rdx,rsi\nor rdx,r8\nshr rdx,0x20\njne 0x20\ndiv r8d\nxor edx,edx\ndiv r8\njmp 0x16");
    check();
}

static void branches(void **state) {
    (void)state;
    for (amno_register r = 0; r < REGISTERS; r++) {
        for (amno_condition condition = AMNO_IF_EQUAL; condition <= AMNO_IF_NOT_GREATER; condition++) {
            amno_asm_branch(&as, amno_in(r), condition, amno_word(0), start);
            EXPECT("test %s,%s\n%s 0x0", names[r], names[r], jumps[condition]);
            amno_asm_branch(&as, amno_at(r, 8), condition, amno_in(REGISTERS - 1 - r), start);
            EXPECT("cmp QWORD PTR [%s+0x8],%s\n%s 0x0", names[r], names[REGISTERS - 1 - r], jumps[condition]);
            amno_asm_branch(&as, amno_in(r), condition, amno_word(300), start);
            EXPECT("cmp %s,0x12c\n%s 0x0", names[r], jumps[condition]);
        }
        amno_asm_branch_on_tag(&as, r, 7, AMNO_IF_UNEQUAL, 0, start);
        EXPECT("test %s,0x7\njne 0x0", low_bytes[r]);
        amno_asm_branch_on_tag(&as, r, 7, AMNO_IF_EQUAL, 3, start);
        EXPECT("lea edx,[%s-0x3]\ntest dl,0x7\nje 0x0", names[r]);
        amno_asm_jump_to(&as, r);
        EXPECT("jmp %s", names[r]);
    }
    amno_asm_spend(&as, 2, start);
    EXPECT("sub r15,0x2\njl 0x0");
    check();
}

static void calls_and_padding(void **state) {
    (void)state;
    amno_asm_enter(&as);
    EXPECT("push rbx\npush rbp\npush r12\npush r13\npush r14\npush r15\nsub rsp,0x8\nmov rbx,rdi\nmov rax,rsi");
    amno_asm_call(&as, start);
    amno_asm_call_c(&as, UINT64_C(0x7F0012345678));
    EXPECT("call 0x0\nmovabs rax,0x7f0012345678\ncall rax");
    amno_asm_leave(&as);
    EXPECT("add rsp,0x8\npop r15\npop r14\npop r13\npop r12\npop rbp\npop rbx\nret");
    for (uint32_t returns = 1; returns <= 16; returns++) {
        amno_asm_align(&as, 16);
        assert_int_equal(as.sections[0].count % 16, 0);
        for (uint32_t i = 0; i < returns; i++) {
            amno_asm_return(&as);
            EXPECT("ret");
        }
    }
    check();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test_setup(moves, begin), cmocka_unit_test_setup(arithmetic, begin),
                                       cmocka_unit_test_setup(division_has_a_rare_path, begin),
                                       cmocka_unit_test_setup(branches, begin),
                                       cmocka_unit_test_setup(calls_and_padding, begin)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
