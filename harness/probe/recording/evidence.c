#include "probe/recording/evidence.h"

#include "probe/recording/slots.h"
#include "util/clock.h"

/* Kept free, so that a flood of other records can't hide how the process ended. */
enum { RESERVED_FOR_THE_END = 2 << 20 };

/* Which modules this process's log names. */
static bool announced[MAX_MODULES];

/* Advances with each new log, and each record that is in no series. */
static uint64_t era;

static struct process_state *map_new_file(void)
{
    const char *prefix = probe.is_spare ? SPARE_PREFIX : probe.root ? ROOT_PREFIX : CHILD_PREFIX;
    int fd = -1;
    for (int number = 0; fd < 0; number++) {
        fd = probe_open(O_RDWR | O_CREAT | O_EXCL, "%s%d-%d", prefix, probe.pid, number);
        if (fd < 0 && errno != EEXIST)
            return NULL;
    }
    void *memory = MAP_FAILED;
    if (ftruncate(fd, sizeof *probe.state) == 0)
        memory = libc()->mmap(NULL, sizeof *probe.state, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

void evidence_open(bool inherit)
{
    struct process_state *old = probe.state, *state = map_new_file();
    if (!state && !inherit)
        probe_note_limit(LIMIT_CHILD_UNWATCHED);
    /* A child that can't have a file must still stop writing to its parent's. */
    if (!state && old)
        state = libc_map(sizeof *state, PROT_READ | PROT_WRITE);
    if (!state)
        return;
    if (inherit) {
        state->header = old->header;
        memcpy(state->log, old->log, old->header.log_used);
    } else if (old) {
        state->header.stage = old->header.stage;
        memset(announced, 0, sizeof announced);
    }
    state->header.magic = PROTOCOL_MAGIC;
    ADD(era, 1);
    probe.state = state;
    if (old)
        libc()->munmap(old, sizeof *old);
}

void evidence_publish(int pid)
{
    char from[sizeof probe.folder + 64], to[sizeof from];
    snprintf(from, sizeof from, "%s/" SPARE_PREFIX "%d-0", probe.folder, pid);
    snprintf(to, sizeof to, "%s/" ROOT_PREFIX "%d-0", probe.folder, pid);
    rename(from, to);
}

static struct process_header mark;

void evidence_mark(void)
{
    mark = probe.state->header;
}

void evidence_rewind(void)
{
    struct process_header *header = &probe.state->header;
    memset(announced, 0, sizeof announced);
    ADD(era, 1);
    memset(probe.state->log + mark.log_used, 0, MIN(header->log_used, LOG_CAPACITY) - mark.log_used);
    /* These three are about threads that live on. */
    mark.slot_count = header->slot_count;
    mark.gil_holder = header->gil_holder;
    mark.alarm_until = header->alarm_until;
    *header = mark;
}

static struct record *reserve(size_t size, enum record_type type)
{
    bool final = type == RECORD_MODULE || (type >= RECORD_CRASH && type <= RECORD_CAPTURED);
    size_t capacity = LOG_CAPACITY - (final ? 0 : RESERVED_FOR_THE_END);
    for (;;) {
        uint32_t used = LOAD(probe.state->header.log_used);
        if (used + size > capacity) {
            probe_note_limit(LIMIT_LOG_FULL);
            return NULL;
        }
        if (SWAP_IF(probe.state->header.log_used, used, used + (uint32_t)size))
            return (struct record *)(probe.state->log + used);
    }
}

/* May give more room than was asked for, and then says so in `size`. */
static struct record *find_room(const struct evidence *evidence, size_t *size)
{
    struct series *series = evidence->series;
    if (!series) {
        ADD(era, 1);
        return reserve(*size, evidence->type);
    }
    uint64_t now = LOAD(era);
    if (series->era != now)
        *series = (struct series){.era = now};
    series->turn = !series->turn;
    struct record **place = &series->records[series->turn];
    if (!*place || (*place)->size < *size)
        return *place = reserve(*size, evidence->type);
    *size = (*place)->size;
    ADD(probe.state->header.log_digest, -record_digest(*place));
    EXCHANGE((*place)->type, RECORD_UNFINISHED);
    return *place;
}

/* Also writes the module to the log, the first time. */
static struct frame_address locate(uintptr_t address)
{
    const struct module *module = modules_unpin(&address);
    if (!module)
        return (struct frame_address){.module = MAX_MODULES, .offset = address};
    if (!LOAD(announced[module->index])) {
        evidence_write(RECORD_MODULE, .as.module = {.index = module->index, .module_kind = module->kind},
                       .texts = TEXTS(module->path));
        STORE(announced[module->index], true);
    }
    return (struct frame_address){.module = module->index, .offset = address - module->base};
}

static struct record *append(const struct evidence *evidence, const char *python_stack)
{
    struct frame_address frames[MAX_FRAMES];
    size_t frame_count = evidence->stack ? evidence->stack->count : 0, text_size = strlen(python_stack) + 1;
    for (size_t i = 0; i < frame_count; i++)
        frames[i] = locate(evidence->stack->frames[i]);
    for (const char *const *text = evidence->texts; text && *text; text++)
        text_size += strlen(*text) + 1;
    size_t size = (sizeof(struct record) + frame_count * sizeof *frames + text_size + 7) & ~(size_t)7;
    struct record *record = find_room(evidence, &size);
    if (!record)
        return NULL;
    struct record head = {
        .size = (uint32_t)size,
        .tid = slots_own_id(),
        .role = self.role,
        .index = self.index,
        .frame_count = (uint32_t)frame_count,
        .text_size = (uint32_t)text_size,
        .step = self.step,
        .time = clock_seconds(),
        .schedule_hash = probe.state->header.schedule_hash,
        .as = evidence->as,
    };
    /* Copied whole, so that the size of a record that is written over is never zero. */
    memcpy(record, &head, sizeof head);
    char *end = stpcpy(mempcpy(record + 1, frames, frame_count * sizeof *frames), python_stack) + 1;
    for (const char *const *text = evidence->texts; text && *text; text++)
        end = stpcpy(end, *text) + 1;
    STORE(record->type, evidence->type);
    ADD(probe.state->header.log_digest, record_digest(record));
    return record;
}

static void append_test_name(void *text)
{
    const char *test = getenv("PYTEST_CURRENT_TEST");
    if (test && *test)
        strncat(stpcpy((char *)text + strlen(text), TEST_LINE), test, MAX_TEST_NAME);
}

/* Apart, so that only these records cost a thread this much stack. */
__attribute__((noinline)) static struct record *append_with_python(const struct evidence *evidence)
{
    char python_stack[MAX_PYTHON_STACK];
    stack_python(python_stack, sizeof python_stack - MAX_TEST_NAME - sizeof TEST_LINE,
                 evidence->type != RECORD_THREAD);
    stack_protect(append_test_name, python_stack);
    return append(evidence, python_stack);
}

struct record *evidence_append(const struct evidence *evidence)
{
    int saved = errno;
    self.busy++;
    struct record *record = evidence->with_python
                                ? append_with_python(evidence)
                                : append(evidence, evidence->python_stack ? evidence->python_stack : "");
    self.busy--;
    errno = saved;
    return record;
}

void evidence_give_up(const char *reason)
{
    evidence_write(RECORD_BROKEN, .texts = TEXTS(reason));
    probe_exit(1);
}
