#include "plan/holds.h"

#include "util/seeds.h"

/* A matrix product writes its buffers from hundreds of instructions. Those after the first few can wait. */
enum { EARLY_IN_WINDOW = 8, LATE = 2, SORTS_OF_WRITE = 4 };

static void add(struct holds *holds, struct hold hold)
{
    *list_add(holds, g_new(struct hold, 1)) = hold;
}

static bool is_alike(const struct write *write, const struct write *other)
{
    return write->is.site.module == other->is.site.module && !write->variable == !other->variable;
}

/* Writes with the GIL are all held at their window's end, so the last stands for the rest. But a crossed hold
 * needs one that the second thread makes too, and so gets the last of each sort. */
static bool stands_for_window(const struct writes *writes, size_t at, bool crossed)
{
    const struct write *write = writes->items[at];
    while (write->is.site.with_gil && ++at < writes->count &&
           writes->items[at]->is.window == write->is.window)
        if (writes_share_window(write, writes->items[at]) && (!crossed || is_alike(write, writes->items[at])))
            return false;
    return true;
}

static bool is_late(const struct writes *writes, size_t at)
{
    const struct write *write = writes->items[at];
    size_t earlier = 0;
    while (!write->variable && !write->is.site.with_gil && at-- > 0 && earlier < EARLY_IN_WINDOW &&
           writes->items[at]->is.window == write->is.window)
        earlier += writes_share_window(write, writes->items[at]) &&
                   write->is.site.module == writes->items[at]->is.site.module;
    return earlier == EARLY_IN_WINDOW;
}

static bool comes_again_when_warm(const struct writes *writes, const struct write *write)
{
    list_foreach (other, *writes)
        if (!write->warm && other->warm && writes_share_instruction(write, other))
            return true;
    return false;
}

static void add_each_way(struct holds *holds, const struct writes *writes, size_t at)
{
    struct write *write = writes->items[at];
    /* A warm hold can follow other trials in a process, so it is the cheaper of two. */
    bool again = comes_again_when_warm(writes, write);
    int rank = (is_late(writes, at) ? LATE : 0) + (again ? LATE : 0);
    if (stands_for_window(writes, at, false))
        add(holds, (struct hold){write, .nth = 1, .is_first = !again, .rank = rank});
    if (stands_for_window(writes, at, true))
        add(holds, (struct hold){write, .crossed = true, .nth = 1, .rank = rank + 1});
    /* A thread that has the GIL can't be stopped there. */
    if (!write->is.site.with_gil)
        add(holds, (struct hold){write, .before = true, .nth = 1, .rank = rank + 2});
}

/* Another build may have moved the write into a function that this one calls. */
static void add_wished(struct holds *holds, const struct writes *writes, const struct hold_wish *wish)
{
    struct writes own = {0};
    list_foreach (write, *writes) {
        g_autofree char *function = write_function(write->event);
        if (text_equals(function, wish->function))
            list_add(&own, write);
    }
    list_foreach (write, *writes) {
        bool is_own = false, is_near = !own.count || write_is_beneath(write, wish->function),
             is_same = write->is.site.offset == wish->offset;
        list_foreach (other, own) {
            is_own |= other == write;
            is_near |= writes_share_call(other, write);
        }
        if (is_near && !(wish->before && write->is.site.with_gil))
            add(holds, (struct hold){write, wish->before, wish->crossed, is_same ? MAX(wish->nth, 1) : 1,
                                     .is_first = true, .rank = !is_own ? 2 : !is_same});
    }
    g_free(own.items);
}

static int weight_of(const struct hold *hold)
{
    const struct write *write = hold->write;
    return hold->rank * SORTS_OF_WRITE + (write->variable ? 0 : 2) + (write->is.site.with_gil != 0);
}

struct holds holds_arrange(const struct writes *writes, const struct hold_wish *wish)
{
    struct holds all = {0}, sorted = {0};
    if (wish->function)
        add_wished(&all, writes, wish);
    for (size_t at = 0; !wish->function && at < writes->count; at++)
        add_each_way(&all, writes, at);
    /* Equals keep their order in time, since the first write that does harm is the likeliest cause. */
    for (int weight = 0; sorted.count < all.count; weight++)
        list_foreach (hold, all)
            if (weight_of(hold) == weight)
                list_add(&sorted, hold);
    g_free(all.items);
    return sorted;
}

static void *key_of(const struct hold *hold)
{
    const struct race_site *site = &hold->write->is.site;
    return GSIZE_TO_POINTER(hash_mix(hash_mix(site->module, site->offset), 2 * hold->before + hold->crossed));
}

static size_t times_held(const struct hold *hold, GHashTable *held)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(held, key_of(hold)));
}

void hold_count(const struct hold *hold, GHashTable *held)
{
    g_hash_table_insert(held, key_of(hold), GSIZE_TO_POINTER(times_held(hold, held) + 1));
}

static int compare_times_held(const void *left, const void *right, void *held)
{
    size_t ours = times_held(*(struct hold *const *)left, held),
           theirs = times_held(*(struct hold *const *)right, held);
    return (ours > theirs) - (ours < theirs);
}

void holds_put_new_first(struct holds *holds, GHashTable *held)
{
    /* This sort keeps the order of equals. */
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    list_foreach (hold, *holds)
        g_ptr_array_add(sorted, hold);
    g_ptr_array_sort_with_data(sorted, compare_times_held, held);
    for (size_t i = 0; i < holds->count; i++)
        holds->items[i] = sorted->pdata[i];
}

bool hold_is_likely(const struct hold *hold)
{
    return hold->rank < LATE;
}

const struct hold *holds_find_suspect(const struct holds *holds)
{
    list_foreach (hold, *holds)
        if (hold_is_likely(hold) && !hold->write->is.site.with_gil)
            return hold;
    return NULL;
}

bool holds_are_same(const struct hold *left, const struct hold *right)
{
    return left->write == right->write && left->before == right->before && left->crossed == right->crossed;
}

void holds_free(struct holds *holds)
{
    list_foreach (hold, *holds)
        g_free(hold);
    g_free(holds->items);
    *holds = (struct holds){0};
}
