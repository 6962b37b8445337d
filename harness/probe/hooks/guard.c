#include "probe/hooks/guard.h"

#include "probe/audit/audit.h"
#include "probe/features/fault.h"
#include "probe/features/fence.h"
#include "probe/features/gil.h"
#include "probe/races/races.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "probe/recording/tail_calls.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

enum { IDENTIFYING_FRAMES = 8 };

static struct domain {
    struct python_allocator real;
    enum family family;
    const char *malloc_name, *realloc_name, *free_name;
    void *(*hooked_malloc)(void *context, size_t size);
} mem = {{0}, FAMILY_PYMEM, "PyMem_Malloc", "PyMem_Realloc", "PyMem_Free", NULL},
  objects = {{0}, FAMILY_PYOBJECT, "PyObject_Malloc", "PyObject_Realloc", "PyObject_Free", NULL};

/* Whether allocations need more than the check on the GIL. */
static bool watching;
/* That, or some block of Python's may be a fenced one. */
static bool checks_frees;
static bool hooked, slow_path_taken;
static struct python_allocator plain_objects;

static void record_violation(enum act act, const char *function)
{
    static struct tally seen[MAX_SEEN];
    static uint32_t violations;
    struct stack stack = stack_capture(IDENTIFYING_FRAMES);
    tail_calls_restore(&stack);
    /* The first is recorded twice, since by its next time the release will have been traced. */
    if (ADD(violations, 1) > 1 && !tally_first_time(seen, hash_mix(stack_hash(&stack), act), LIMIT_SEEN))
        return;
    stack = stack_capture(MAX_FRAMES);
    enum top_frame top = tail_calls_restore(&stack);
    enum gil_history history = gil_record_history();
    evidence_write(RECORD_VIOLATION, .as.violation = {.act = act, .gil_history = history, .top_frame = top},
                   .stack = &stack, .with_python = true, .texts = TEXTS(function));
    gil_trace_releases();
    PROBE_TRAP();
}

bool guard_allows(enum act act, const char *function)
{
    if (!probe.instructions.guard || gil_is_held())
        return true;
    record_violation(act, function);
    return false;
}

int guard_borrow_gil(void)
{
    slots_own()->borrowing = true;
    int state = py.PyGILState_Ensure();
    slots_own()->borrowing = false;
    return state;
}

static void *allocate_really(const struct domain *domain, size_t size, bool zeroed)
{
    const struct python_allocator *real = &domain->real;
    size_t padded = audit_padded(size);
    self.beneath_python = true;
    void *block = zeroed ? real->calloc(real->context, 1, padded) : real->malloc(real->context, padded);
    self.beneath_python = false;
    races_note_block(block, size);
    audit_note_block((uintptr_t)block, size, (enum block_sort)domain->family, zeroed ? size : 0);
    return block;
}

static void *resize_really(const struct domain *domain, void *old, size_t size)
{
    size_t padded = audit_padded(size), old_size = audit_note_freeing((uintptr_t)old);
    self.beneath_python = true;
    void *block = domain->real.realloc(domain->real.context, old, padded);
    self.beneath_python = false;
    races_note_block(block, size);
    audit_note_block((uintptr_t)block, size, (enum block_sort)domain->family, old_size);
    return block;
}

/* A free-threaded build finds objects by walking the allocator's own heaps, and reads freed ones on purpose.
 */
static bool can_fence(const struct domain *domain)
{
    return !py.free_threaded || domain == &mem;
}

static void *allocate_unlocked(const struct domain *domain, size_t size, bool zeroed)
{
    STORE(checks_frees, true);
    void *block = can_fence(domain) ? fence_allocate(size, 0, domain->family, zeroed) : NULL;
    if (block)
        return block;
    int state = guard_borrow_gil();
    block = allocate_really(domain, size, zeroed);
    py.PyGILState_Release(state);
    return block;
}

__attribute__((noinline)) static void *allocate_slowly(const struct domain *domain, size_t size, bool zeroed)
{
    STORE(slow_path_taken, true);
    if (!guard_allows(ACT_ALLOCATE, domain->malloc_name))
        return allocate_unlocked(domain, size, zeroed);
    if (!watching)
        return allocate_really(domain, size, zeroed);
    if (fault_strikes(ALLOCATOR_PYTHON, size, domain->malloc_name))
        return NULL;
    void *block =
        fence_wanted() && can_fence(domain) ? fence_allocate(size, 0, domain->family, zeroed) : NULL;
    if (!block && (block = allocate_really(domain, size, zeroed)) && !zeroed)
        fault_poison(block, size);
    return block;
}

struct copy {
    volatile char *to;
    const char *from;
    size_t size;
};

static void copy_bytes(void *argument)
{
    const struct copy *copy = argument;
    for (size_t i = 0; i < copy->size; i++)
        copy->to[i] = copy->from[i];
}

__attribute__((noinline)) static void *resize_slowly(const struct domain *domain, void *old, size_t size)
{
    if (!old)
        return allocate_slowly(domain, size, false);
    bool allowed = guard_allows(ACT_RESIZE, domain->realloc_name);
    if (allowed && !fence_owns(old)) {
        bool struck = watching && fault_strikes(ALLOCATOR_PYTHON, size, domain->realloc_name);
        return struck ? NULL : resize_really(domain, old, size);
    }
    void *block = allowed ? allocate_slowly(domain, size, false) : allocate_unlocked(domain, size, false);
    if (block && fence_owns(old))
        fence_move(old, block, size, domain->family);
    else if (block)
        /* The old size is unknown, so this copies as much as can be read. The old block leaks. */
        stack_protect(copy_bytes, &(struct copy){block, old, size});
    return block;
}

/* An unlocked free leaks its block, which keeps the heap whole for the rest of the trial. */
__attribute__((noinline)) static void free_slowly(const struct domain *domain, void *block)
{
    if (!block || !guard_allows(ACT_FREE, domain->free_name))
        return;
    audit_note_freeing((uintptr_t)block);
    if (fence_owns(block))
        fence_free(block, domain->family);
    else
        domain->real.free(domain->real.context, block);
}

/* A copy for each domain, with the real allocator's context, keeps the common path to two tests and a jump. A
 * free-threaded build has copies of its own, which look at the thread's state first. */
#define DEFINE_HOOKS(name, domain, is_held)                                                                  \
    static void *name##_malloc(void *context, size_t size)                                                   \
    {                                                                                                        \
        if (LIKELY((is_held) && !watching))                                                                  \
            return (domain).real.malloc(context, size);                                                      \
        return allocate_slowly(&(domain), size, false);                                                      \
    }                                                                                                        \
    static void *name##_calloc(void *context, size_t count, size_t size)                                     \
    {                                                                                                        \
        if (LIKELY((is_held) && !watching))                                                                  \
            return (domain).real.calloc(context, count, size);                                               \
        return allocate_slowly(&(domain), count * size, true);                                               \
    }                                                                                                        \
    static void *name##_realloc(void *context, void *block, size_t size)                                     \
    {                                                                                                        \
        if (LIKELY((is_held) && !checks_frees))                                                              \
            return (domain).real.realloc(context, block, size);                                              \
        return resize_slowly(&(domain), block, size);                                                        \
    }                                                                                                        \
    static void name##_free(void *context, void *block)                                                      \
    {                                                                                                        \
        if (LIKELY((is_held) && !checks_frees))                                                              \
            (domain).real.free(context, block);                                                              \
        else                                                                                                 \
            free_slowly(&(domain), block);                                                                   \
    }                                                                                                        \
    static const struct python_allocator name##_hooks = {NULL, name##_malloc, name##_calloc, name##_realloc, \
                                                         name##_free};

DEFINE_HOOKS(mem, mem, self.holds_gil)
DEFINE_HOOKS(objects, objects, self.holds_gil)
DEFINE_HOOKS(attached_mem, mem, gil_state_is_attached())
DEFINE_HOOKS(attached_objects, objects, gil_state_is_attached())

static void hook(int number, struct domain *domain, struct python_allocator hooks)
{
    hooks.context = domain->real.context;
    domain->hooked_malloc = hooks.malloc;
    py.PyMem_SetAllocator(number, &hooks);
}

void guard_install(void)
{
    const struct instructions *instructions = &probe.instructions;
    watching = instructions->memory_checks || races_on || audit_on ||
               (instructions->faults.mode && instructions->faults.allocator == ALLOCATOR_PYTHON);
    checks_frees |= watching;
    if (instructions->memory_checks && !can_fence(&objects))
        probe_note_limit(LIMIT_OBJECTS_UNFENCED);
    if (hooked)
        return;
    py.PyMem_GetAllocator(PYTHON_DOMAIN_MEM, &mem.real);
    py.PyMem_GetAllocator(PYTHON_DOMAIN_OBJECT, &objects.real);
    hooked = instructions->guard || watching;
    if (!hooked)
        return;
    hook(PYTHON_DOMAIN_MEM, &mem, gil_state_distance ? attached_mem_hooks : mem_hooks);
    hook(PYTHON_DOMAIN_OBJECT, &objects, gil_state_distance ? attached_objects_hooks : objects_hooks);
}

static bool is_still_hooked(int domain, void *(*own)(void *, size_t))
{
    struct python_allocator current;
    py.PyMem_GetAllocator(domain, &current);
    if (current.malloc == own)
        return true;
    /* The newcomer may pass its calls on, as tracemalloc does. */
    bool was_watching = watching;
    watching = true;
    STORE(slow_path_taken, false);
    current.free(current.context, current.malloc(current.context, 1));
    watching = was_watching;
    return LOAD(slow_path_taken);
}

void guard_renew(void)
{
    hooked = hooked && is_still_hooked(PYTHON_DOMAIN_OBJECT, objects.hooked_malloc);
    guard_install();
}

void guard_verify(void)
{
    if (hooked && !(is_still_hooked(PYTHON_DOMAIN_MEM, mem.hooked_malloc) &&
                    is_still_hooked(PYTHON_DOMAIN_OBJECT, objects.hooked_malloc)))
        probe_note_limit(LIMIT_GUARD_REPLACED);
}

void guard_note_object_allocator(void)
{
    py.PyMem_GetAllocator(PYTHON_DOMAIN_OBJECT, &plain_objects);
}

const struct python_allocator *guard_object_allocator(void)
{
    return &plain_objects;
}
