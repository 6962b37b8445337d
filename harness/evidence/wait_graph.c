#include "evidence/wait_graph.h"

#include "protocol/roles.h"

const struct thread_snapshot *snapshot_thread(const struct snapshot *snapshot, int tid)
{
    for (size_t i = 0; tid > 0 && i < snapshot->count; i++)
        if (snapshot->threads[i].slot.tid == tid)
            return &snapshot->threads[i];
    return NULL;
}

static bool waits_for_lock(const struct thread_slot *slot)
{
    return slot->wait == WAIT_MUTEX || slot->wait == WAIT_READ_LOCK || slot->wait == WAIT_WRITE_LOCK ||
           slot->wait == WAIT_LOADER;
}

bool wait_graph_has_listed_owner(const struct thread_slot *slot)
{
    return slot->wait == WAIT_PYTHON_LOCK || slot->wait == WAIT_PYTHON_RLOCK ||
           slot->wait == WAIT_PYTHON_JOIN || slot->wait == WAIT_ONCE || slot->wait == WAIT_GUARD ||
           slot->wait == WAIT_PYMUTEX || slot->wait == WAIT_WORLD;
}

bool wait_graph_is_polling(const struct thread_slot *slot)
{
    return slot->wait == WAIT_GIL || waits_for_lock(slot);
}

/* A lock's owner is believed only if the waiter has looked again, twice, while all else stood still. */
static bool wait_has_stood(const struct snapshot *before, const struct snapshot *now,
                           const struct thread_slot *slot)
{
    const struct thread_snapshot *earlier = snapshot_thread(before, slot->tid);
    if (!earlier || slot->wait == WAIT_NONE || earlier->slot.wait != slot->wait)
        return false;
    /* It is many short waits. The thread that keeps it from ending must have stood still, which is enough. */
    if (slot->wait == WAIT_WORLD)
        return true;
    if (earlier->slot.wait_number != slot->wait_number)
        return false;
    if (slot->wait == WAIT_GIL)
        return now->gil_holder && now->gil_holder == before->gil_holder &&
               now->gil_handoffs == before->gil_handoffs;
    if (wait_graph_has_listed_owner(slot))
        return slot->owner == earlier->slot.owner && slot->object == earlier->slot.object &&
               slot->tid != now->alarmed_thread;
    return !waits_for_lock(slot) ||
           (slot->beats - earlier->slot.beats >= 2 && slot->owner == earlier->slot.owner);
}

static bool waits_for(const struct snapshot *now, const struct thread_slot *waiter,
                      const struct thread_slot *other)
{
    if (waiter->wait == WAIT_GIL)
        return other->tid == now->gil_holder;
    if (waiter->wait == WAIT_WORLD && other->wait != WAIT_NONE && other->keeps_world)
        return true;
    for (size_t i = 0; waiter->wait == WAIT_WRITE_LOCK && i < MAX_READ_LOCKS; i++)
        if (waiter->object && other->read_locks[i] == waiter->object)
            return true;
    return (waits_for_lock(waiter) || waiter->wait == WAIT_JOIN || wait_graph_has_listed_owner(waiter)) &&
           waiter->owner == other->tid;
}

struct search {
    const struct snapshot *before, *now;
    bool only_polling;
    bool visited[MAX_SLOTS];
    struct cycle path;
};

static bool extend(struct search *search, size_t at)
{
    const struct thread_slot *slot = &search->now->threads[at].slot;
    struct cycle *path = &search->path;
    for (size_t start = 0; start < path->length; start++) {
        if (path->tids[start] != slot->tid)
            continue;
        path->length -= start;
        for (size_t i = 0; i < path->length; i++)
            path->tids[i] = path->tids[start + i];
        return true;
    }
    if (search->visited[at] || (search->only_polling && !wait_graph_is_polling(slot)) ||
        (search->before && !wait_has_stood(search->before, search->now, slot)))
        return false;
    search->visited[at] = true;
    path->tids[path->length++] = slot->tid;
    for (size_t next = 0; next < search->now->count && next < MAX_SLOTS; next++)
        if (waits_for(search->now, slot, &search->now->threads[next].slot) && extend(search, next))
            return true;
    path->length--;
    return false;
}

static struct cycle find_cycle(const struct snapshot *before, const struct snapshot *now, bool only_polling)
{
    struct search search = {before, now, .only_polling = only_polling};
    for (size_t at = 0; at < now->count && at < MAX_SLOTS; at++)
        if (extend(&search, at))
            break;
    return search.path;
}

struct cycle wait_graph_find_cycle(const struct snapshot *before, const struct snapshot *now)
{
    return find_cycle(before, now, false);
}

bool wait_graph_has_polled_cycle(const struct snapshot *before, const struct snapshot *now)
{
    struct cycle cycle = find_cycle(before, now, true);
    return cycle.length > 1 || (cycle.length && waits_for_lock(&snapshot_thread(now, cycle.tids[0])->slot));
}

static bool world_is_kept(const struct snapshot *now, const struct thread_slot *stopper)
{
    for (size_t i = 0; i < now->count; i++)
        if (waits_for(now, stopper, &now->threads[i].slot) && !roles[now->threads[i].slot.role].helper)
            return true;
    return false;
}

static bool is_blocked(const struct snapshot *before, const struct snapshot *now,
                       const struct thread_snapshot *thread, bool trust_hidden)
{
    const struct thread_slot *slot = &thread->slot;
    const struct thread_snapshot *earlier = snapshot_thread(before, slot->tid);
    const struct thread_snapshot *owner =
        snapshot_thread(now, slot->wait == WAIT_GIL ? now->gil_holder : slot->owner);
    bool has_owner = wait_graph_is_polling(slot) || slot->wait == WAIT_JOIN;
    if (!earlier || (has_owner && (thread->owner_elsewhere || (owner && roles[owner->slot.role].helper))))
        return false;
    if (slot->wait == WAIT_WORLD)
        return wait_has_stood(before, now, slot) && world_is_kept(now, slot);
    if (wait_graph_is_polling(slot))
        return wait_has_stood(before, now, slot);
    if (earlier->activity != thread->activity || earlier->switches != thread->switches)
        return false;
    if (thread->activity == ACTIVITY_HIDDEN)
        return slot->wait != WAIT_NONE || (trust_hidden && slot->role == ROLE_LIBRARY);
    /* To the kernel, a join looks like a wait that another process could end. */
    return thread->activity == ACTIVITY_BLOCKED ||
           (thread->activity == ACTIVITY_OUTSIDE && slot->wait == WAIT_JOIN);
}

bool wait_graph_all_blocked(const struct snapshot *before, const struct snapshot *now, bool trust_hidden)
{
    if (now->signal_may_come || before->count != now->count)
        return false;
    size_t blocked = 0;
    for (size_t i = 0; i < now->count; i++) {
        if (roles[now->threads[i].slot.role].helper)
            continue;
        if (!is_blocked(before, now, &now->threads[i], trust_hidden))
            return false;
        blocked++;
    }
    return blocked > 0;
}
