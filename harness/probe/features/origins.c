#include "probe/features/origins.h"

#include "probe/features/lines.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

/* Deeper in the interpreter than this, a library's frame is that of a call which led to Python code. */
enum { TRIES = 64, LEADING_FRAMES = 10 };

static struct tally keys[MAX_ORIGINS];
static struct origin origins[MAX_ORIGINS + 1];

/* By the library code that the interpreter called last. */
static uint64_t hash_of(const struct stack *stack, uint32_t line)
{
    uint64_t hash = lines_hash(line);
    bool in_library = false;
    for (size_t i = 0; i < stack->count && (in_library || i < LEADING_FRAMES); i++) {
        const struct module *module = modules_find(stack->frames[i]);
        if (module && module->kind == MODULE_INTERPRETER && in_library)
            break;
        if (module && module->kind == MODULE_LIBRARY) {
            hash = hash_mix(hash_mix(hash, module->name_hash), stack->frames[i] - module->base);
            in_library = true;
        }
    }
    return hash;
}

uint32_t origins_here(size_t frames)
{
    struct stack stack = stack_capture(frames);
    uint32_t line = lines_current();
    uint64_t hash = hash_of(&stack, line);
    struct tally *key = tally_find(keys, COUNT_OF(keys), TRIES, hash_mix(0, hash), true);
    if (!key) {
        probe_note_limit(LIMIT_ORIGINS);
        return 0;
    }
    uint32_t number = (uint32_t)(key - keys) + 1;
    if (ADD(key->count, 1) == 1) {
        origins[number] = (struct origin){hash, .line = line};
        for (size_t i = 0; i < stack.count; i++)
            origins[number].frames[i] = modules_pin(stack.frames[i]);
    }
    return number;
}

const struct origin *origins_get(uint32_t number)
{
    return &origins[number];
}

struct record *origins_record(uint32_t number, struct evidence evidence)
{
    char python_stack[MAX_PYTHON_STACK];
    struct stack stack = stack_of_saved(origins[number].frames, ORIGIN_FRAMES);
    lines_spell(origins[number].line, python_stack, sizeof python_stack);
    evidence.stack = &stack;
    evidence.python_stack = python_stack;
    return evidence_append(&evidence);
}
