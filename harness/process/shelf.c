#include "process/shelf.h"

#include "process/proc.h"

static void discard(struct shelf *shelf, size_t at)
{
    launch_end(&shelf->items[at]->launch);
    g_free(shelf->items[at]);
    list_remove(shelf, at);
}

void shelf_free(struct shelf *shelf)
{
    while (shelf->count)
        discard(shelf, 0);
    g_free(shelf->items);
}

static bool is_taken(const struct kept *kept)
{
    return g_atomic_int_get(&kept->taken);
}

struct kept *shelf_take(struct shelf *shelf, const struct trial *trial)
{
    for (size_t at = shelf->count; at-- > 0;) {
        const struct kept *kept = shelf->items[at];
        if (!is_taken(kept) && (kept->spent || !proc_is_alive(kept->launch.pid)))
            discard(shelf, at);
    }
    list_foreach (kept, *shelf)
        if (sharing_suits(kept->given, trial) && g_atomic_int_compare_and_exchange(&kept->taken, false, true))
            return kept;
    return NULL;
}

struct kept *shelf_add(struct shelf *shelf, const struct trial *trial)
{
    for (size_t at = shelf->count; at-- > 0;)
        if (!is_taken(shelf->items[at]) && shelf->items[at]->given.memory_checks == trial->mix.memory_checks)
            discard(shelf, at);
    struct kept *kept = list_add(shelf, g_new0(struct kept, 1));
    kept->taken = true;
    return kept;
}

void shelf_put_back(struct kept **kept)
{
    if (*kept)
        g_atomic_int_set(&(*kept)->taken, false);
    *kept = NULL;
}

void shelf_make_way(struct shelf *shelf)
{
    list_foreach (kept, *shelf) {
        if ((kept->exclusive || kept->spent) && !kept->running) {
            launch_halt(&kept->launch);
            kept->spent = true;
        }
    }
}
