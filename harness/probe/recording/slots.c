#include "probe/recording/slots.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include "probe/base/python.h"

static struct thread_slot unlisted_slot;

int slots_own_id(void)
{
    if (!self.tid)
        self.tid = (int)syscall(SYS_gettid);
    return self.tid;
}

struct thread_slot *slots_own(void)
{
    /* It was running before the probe was. */
    if (!self.slot && probe.attached_late && probe.state && !self.was_listed) {
        self.role = slots_own_id() == probe.pid ? ROLE_MAIN : self.role;
        slots_claim();
    }
    return self.slot ? self.slot : &unlisted_slot;
}

void slots_claim(void)
{
    struct process_header *header = &probe.state->header;
    self.slot = NULL;
    self.was_listed = true;
    for (uint32_t i = 0; i < MAX_SLOTS && !self.slot; i++) {
        struct thread_slot *slot = &probe.state->slots[i];
        if (LOAD(slot->tid) || !SWAP_IF(slot->tid, 0, slots_own_id()))
            continue;
        /* Not by assigning the whole, which may clear `tid` for a moment and let another thread claim it. */
        memset(&slot->role, 0, sizeof *slot - offsetof(struct thread_slot, role));
        slot->role = self.role;
        slot->index = self.index;
        slot->handle = (uint64_t)pthread_self();
        self.slot = slot;
        for (uint32_t count; (count = LOAD(header->slot_count)) <= i;)
            SWAP_IF(header->slot_count, count, i + 1);
    }
    if (!self.slot)
        probe_note_limit(LIMIT_SLOTS);
}

bool slots_is_asleep(int tid)
{
    char path[64], text[512];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
    const char *name_end = strrchr(libc_read_text(path, text, sizeof text), ')');
    return name_end && name_end[2] == 'S';
}

const char *slots_own_name(void)
{
    static _Thread_local char name[MAX_THREAD_NAME + 1];
    return prctl(PR_GET_NAME, name) == 0 ? name : "";
}

/* The interpreter detaches for its own waits, or is only waiting to attach. */
static bool keeps_world(enum wait_kind kind)
{
    bool is_native = kind == WAIT_MUTEX || kind == WAIT_READ_LOCK || kind == WAIT_WRITE_LOCK ||
                     kind == WAIT_LOADER || kind == WAIT_ONCE || kind == WAIT_GUARD || kind == WAIT_JOIN ||
                     kind == WAIT_CONDITION;
    return is_native && py.free_threaded && py.current_state();
}

void slots_begin_wait(enum wait_kind kind, const void *awaited, int owner)
{
    struct thread_slot *slot = slots_own();
    slot->object = (uintptr_t)awaited;
    slot->owner = owner;
    slot->keeps_world = keeps_world(kind);
    slot->wait_number++;
    STORE(slot->wait, kind);
}

void slots_end_wait(void)
{
    STORE(slots_own()->wait, WAIT_NONE);
}
