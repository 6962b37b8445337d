#include "probe/recording/evidence.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "probe/base/libc.h"
#include "probe/hooks/threads.h"
#include "util/clock.h"

/* Kept free, so that a flood of other records can't hide how the process ended. */
enum { RESERVED_FOR_THE_END = 2 << 20 };

static struct process_state *map_new_file(void)
{
    int fd = -1;
    for (int number = 0; fd < 0; number++) {
        char path[sizeof probe.folder + 64];
        snprintf(path, sizeof path, "%s/%s%d-%d", probe.folder, probe.root ? ROOT_PREFIX : CHILD_PREFIX,
                 probe.pid, number);
        fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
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
    }
    state->header.magic = PROTOCOL_MAGIC;
    probe.state = state;
    if (old)
        libc()->munmap(old, sizeof *old);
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

static struct record *append(const struct evidence *evidence, const char *python_stack)
{
    struct frame_address frames[MAX_FRAMES];
    size_t frame_count = evidence->stack ? evidence->stack->count : 0, text_size = strlen(python_stack) + 1;
    for (size_t i = 0; i < frame_count; i++)
        frames[i] = modules_locate(evidence->stack->frames[i]);
    for (const char *const *text = evidence->texts; text && *text; text++)
        text_size += strlen(*text) + 1;
    size_t size = (sizeof(struct record) + frame_count * sizeof *frames + text_size + 7) & ~(size_t)7;
    struct record *record = reserve(size, evidence->type);
    if (!record)
        return NULL;
    *record = (struct record){
        .size = (uint32_t)size,
        .tid = threads_own_id(),
        .role = self.role,
        .index = self.index,
        .frame_count = (uint32_t)frame_count,
        .text_size = (uint32_t)text_size,
        .step = self.step,
        .time = clock_seconds(),
        .schedule_hash = probe.state->header.schedule_hash,
        .as = evidence->as,
    };
    char *end = stpcpy(mempcpy(record + 1, frames, frame_count * sizeof *frames), python_stack) + 1;
    for (const char *const *text = evidence->texts; text && *text; text++)
        end = stpcpy(end, *text) + 1;
    STORE(record->type, evidence->type);
    return record;
}

enum { LONGEST_TEST_NAME = 500 };

static void append_test_name(void *text)
{
    const char *test = getenv("PYTEST_CURRENT_TEST");
    if (test && *test)
        strncat(stpcpy((char *)text + strlen(text), TEST_LINE), test, LONGEST_TEST_NAME);
}

/* Apart, so that only these records cost a thread this much stack. */
__attribute__((noinline)) static struct record *append_with_python(const struct evidence *evidence)
{
    char python_stack[6144];
    stack_python(python_stack, sizeof python_stack - LONGEST_TEST_NAME - sizeof TEST_LINE,
                 evidence->type != RECORD_THREAD);
    stack_protect(append_test_name, python_stack);
    return append(evidence, python_stack);
}

struct record *evidence_write(struct evidence evidence)
{
    int saved = errno;
    self.busy++;
    struct record *record = evidence.with_python
                                ? append_with_python(&evidence)
                                : append(&evidence, evidence.python_stack ? evidence.python_stack : "");
    self.busy--;
    errno = saved;
    return record;
}

bool seen_first_time(struct seen *seen, uint64_t key)
{
    key |= 1;
    for (size_t tried = 0; tried < 64; tried++) {
        uint64_t *entry = &seen->keys[((key >> 8) + tried) % LENGTH(seen->keys)];
        if (!LOAD(*entry) && SWAP_IF(*entry, 0, key))
            return true;
        if (LOAD(*entry) == key)
            return false;
    }
    return false;
}
