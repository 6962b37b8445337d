#include "probe/features/lines.h"

#include "probe/base/python.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

enum { TRIES = 64, TEXT_SIZE = 500 };

/* By the place of its key, plus one. It keeps no reference, which would make a leak of code that steps
 * compile. */
static struct line {
    uint64_t hash;
    uint32_t caller;
    char text[TEXT_SIZE];
} * lines;
static struct tally keys[MAX_PYTHON_PLACES];

static uint32_t current;
static void (*observe)(void);

/* `unnumbered` counts the innermost frames that found no room. */
static _Thread_local struct {
    uint32_t number, unnumbered;
} own;

static uint32_t number_of(uint32_t caller, object *frame)
{
    OWNED object *code = py.frame_code ? py.frame_code(frame) : python_optional(frame, "f_code");
    int line = py.PyFrame_GetLineNumber(frame);
    struct tally *key = tally_find(keys, COUNT_OF(keys), TRIES,
                                   hash_mix(hash_mix(caller, (uint64_t)line), (uintptr_t)code), true);
    if (!key)
        return 0;
    struct line *entry = &lines[key - keys];
    if (ADD(key->count, 1) == 1) {
        OWNED_TEXT char *file = python_text(python_attribute(code, "co_filename"));
        OWNED_TEXT char *name = python_text(python_attribute(code, "co_name"));
        snprintf(entry->text, sizeof entry->text, "  File \"%.380s\", line %d in %.80s\n", file, line, name);
        entry->hash = hash_text(lines_hash(caller), entry->text);
        entry->caller = caller;
    }
    return (uint32_t)(key - keys) + 1;
}

static int on_trace_event(UNUSED object *data, void *frame, int event, UNUSED object *argument)
{
    uint32_t caller = own.number ? lines[own.number - 1].caller : 0;
    self.busy++;
    if (observe)
        observe();
    if (own.unnumbered) {
        own.unnumbered += (uint32_t)((event == PYTHON_EVENT_CALL) - (event == PYTHON_EVENT_RETURN));
    } else if (event == PYTHON_EVENT_RETURN) {
        own.number = caller;
    } else if (event == PYTHON_EVENT_CALL || event == PYTHON_EVENT_LINE) {
        uint32_t number = number_of(event == PYTHON_EVENT_CALL ? own.number : caller, frame);
        own.unnumbered = !number && event == PYTHON_EVENT_CALL;
        own.number = number ? number : own.number;
    }
    STORE(current, own.number);
    self.busy--;
    return 0;
}

void lines_follow(void)
{
    if (!lines)
        lines = libc_map(COUNT_OF(keys) * sizeof *lines, PROT_READ | PROT_WRITE);
    own.number = own.unnumbered = 0;
    if (lines)
        py.PyEval_SetTrace(on_trace_event, NULL);
}

void lines_observe(void (*observer)(void))
{
    observe = observer;
}

uint32_t lines_current(void)
{
    return own.number ? own.number : LOAD(current);
}

uint64_t lines_hash(uint32_t number)
{
    return number ? lines[number - 1].hash : 0;
}

void lines_spell(uint32_t number, char *text, size_t capacity)
{
    char *end = text;
    for (*end = '\0'; number && (size_t)(end - text) + TEXT_SIZE < capacity;
         number = lines[number - 1].caller)
        end = stpcpy(end, lines[number - 1].text);
}
