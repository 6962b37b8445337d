#include "inspect/native_stack.h"

#include <elfutils/libdwfl.h>

#include "evidence/symbols.h"
#include "util/files.h"

enum { START_CODE_SIZE = 64, FRAME_POINTER_GUESSES = 16 };

struct unwinder {
    struct libraries *libraries;
    Dwfl *session;
    struct cpu_state cpu; /* of the thread that is being unwound */
    GArray *frames;
};

void native_stack_free(struct native_stack *stack)
{
    g_free(stack->frames);
    *stack = (struct native_stack){0};
}

static int find_elf(Dwfl_Module *module G_GNUC_UNUSED, void **data, const char *name G_GNUC_UNUSED,
                    Dwarf_Addr base, char **file G_GNUC_UNUSED, Elf **elf)
{
    const struct libraries *libraries = *data;
    struct library *library = libraries_find(libraries, base);
    if (!library || !library_open(library, libraries->target))
        return -1;
    if (library->image)
        *elf = elf_memory(library->image, library->end - library->start);
    return library->image ? -1 : target_open_file(library->file);
}

/* The process stands still meanwhile, and unwinding needs no debug file. */
static int find_no_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
                              const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                              const char *file G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                              GElf_Word checksum G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
    return -1;
}

/* Whichever is asked for, there is one thread: that of `cpu`. */
static pid_t next_thread(Dwfl *session G_GNUC_UNUSED, void *unwinder, void **thread)
{
    bool is_first = !*thread;
    *thread = unwinder;
    return is_first;
}

static bool read_word(Dwfl *session G_GNUC_UNUSED, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
    const struct unwinder *unwinder = argument;
    return target_read(unwinder->libraries->target, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
    const struct cpu_state *cpu = &((const struct unwinder *)argument)->cpu;
    for (int i = 0; i < CPU_REGISTERS; i++)
        if ((cpu->is_whole || cpu->registers[i]) &&
            !dwfl_thread_state_registers(thread, i, 1, &cpu->registers[i]))
            return false;
    return true;
}

struct unwinder *unwinder_new(struct libraries *libraries, const struct library *any)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf, .find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {
        .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = set_registers};
    struct unwinder *unwinder = g_new(struct unwinder, 1);
    *unwinder = (struct unwinder){libraries, .session = dwfl_begin(&files)};
    list_foreach (library, libraries->all) {
        void **data = NULL;
        Dwfl_Module *module =
            dwfl_report_module(unwinder->session, library->path, library->start, library->end);
        if (module && dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
            *data = libraries;
    }
    dwfl_report_end(unwinder->session, NULL, NULL);
    dwfl_attach_state(unwinder->session, any->elf, 1, &threads, unwinder);
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (unwinder)
        dwfl_end(unwinder->session);
    g_free(unwinder);
}

static int add_frame(Dwfl_Frame *state, void *argument)
{
    struct unwinder *unwinder = argument;
    struct native_frame frame = {.export = ""};
    if (!dwfl_frame_pc(state, &frame.address, &frame.was_interrupted))
        return DWARF_CB_ABORT;
    frame.address -= !frame.was_interrupted;
    frame.library = libraries_find(unwinder->libraries, frame.address);
    bool is_open = frame.library && library_open(frame.library, unwinder->libraries->target);
    if (is_open && frame.library->kind != MODULE_LIBRARY)
        frame.export = library_export_at(frame.library, frame.address);
    g_array_append_val(unwinder->frames, frame);
    /* Without the file's tables, the callers would be guesses. */
    return unwinder->frames->len == MAX_WALKED_FRAMES || (frame.library && !is_open) ? DWARF_CB_ABORT
                                                                                     : DWARF_CB_OK;
}

static struct native_stack unwind_from(struct unwinder *unwinder, const struct cpu_state *cpu)
{
    unwinder->cpu = *cpu;
    unwinder->frames = g_array_new(false, false, sizeof(struct native_frame));
    if (cpu->registers[CPU_STACK_POINTER])
        dwfl_getthread_frames(unwinder->session, 1, add_frame, unwinder);
    struct native_stack stack = {.count = unwinder->frames->len};
    stack.frames = (void *)g_array_free(unwinder->frames, false);
    /* libdw ends in the same way whether it has come to the start or is lost. */
    stack.is_whole =
        native_stack_caller(&stack) < stack.count &&
        (native_stack_is_system(&stack, stack.count - 1) ||
         stack.frames[stack.count - 1].address - unwinder->libraries->target->entry < START_CODE_SIZE);
    return stack;
}

/* A thread that was not stopped does not tell its frame pointer, which some code needs to be unwound. One
 * points at the next, with a return address beside it. */
static void guess_frame_pointer(struct unwinder *unwinder, struct cpu_state cpu, struct native_stack *stack)
{
    AUTO(numbers) words = native_stack_words(unwinder->libraries->target, &cpu);
    for (size_t i = 0, guesses = 0;
         i + 1 < words.count && !stack->is_whole && guesses < FRAME_POINTER_GUESSES; i++) {
        uint64_t place = cpu.registers[CPU_STACK_POINTER] + i * sizeof(uint64_t);
        if ((uint64_t)words.items[i] - place - 1 >= MAX_SEARCHED_STACK ||
            !libraries_find(unwinder->libraries, (uint64_t)words.items[i + 1]))
            continue;
        cpu.registers[CPU_FRAME_POINTER] = place;
        struct native_stack guess = unwind_from(unwinder, &cpu);
        native_stack_free(guess.is_whole ? stack : &guess);
        if (guess.is_whole)
            *stack = guess;
        guesses++;
    }
}

struct native_stack unwinder_unwind(struct unwinder *unwinder, const struct cpu_state *cpu)
{
    struct native_stack stack = unwind_from(unwinder, cpu);
    if (!cpu->is_whole && !stack.is_whole && stack.count < MAX_WALKED_FRAMES)
        guess_frame_pointer(unwinder, *cpu, &stack);
    return stack;
}

enum module_kind native_stack_kind(const struct native_stack *stack, size_t at)
{
    return at < stack->count && stack->frames[at].library ? stack->frames[at].library->kind : MODULE_LIBRARY;
}

bool native_stack_is_system(const struct native_stack *stack, size_t at)
{
    return native_stack_kind(stack, at) == MODULE_SYSTEM || native_stack_kind(stack, at) == MODULE_LOADER;
}

size_t native_stack_caller(const struct native_stack *stack)
{
    size_t at = 0;
    while (native_stack_is_system(stack, at))
        at++;
    return at;
}

bool native_stack_calls(const struct native_stack *stack, size_t end, const char *const *parts)
{
    for (size_t at = 0; at < MIN(end, stack->count); at++)
        if (text_has_any(stack->frames[at].export, parts))
            return true;
    return false;
}

struct code_address native_frame_place(const struct native_frame *frame)
{
    const struct library *library = frame->library;
    if (!library)
        return (struct code_address){"", MODULE_LIBRARY, frame->address};
    /* One path gives both the module's name and its symbols, so it can't be another file's. */
    bool has_names = library->file && text_equals(path_name(library->file), path_name(library->path));
    return (struct code_address){has_names ? library->file : library->nowhere, library->kind,
                                 frame->address - library->bias};
}

struct frame *native_frame_describe(const struct native_frame *frame)
{
    struct code_address place = native_frame_place(frame);
    return symbols_describe(&place);
}

struct numbers native_stack_words(struct target *target, const struct cpu_state *cpu)
{
    uint64_t bottom = cpu->registers[CPU_STACK_POINTER];
    /* glibc keeps a thread's own structure at the top of its stack, and another's stack may follow. */
    size_t size = MIN(cpu->handle - bottom, MAX_SEARCHED_STACK);
    struct numbers words = {g_malloc(size + sizeof(int64_t)), 0};
    words.count = target_read_some(target, bottom, words.items, size) / sizeof(int64_t);
    return words;
}
