#include "probe/audit/balance.h"

#include "probe/audit/calls.h"
#include "util/clock.h"

enum { PASSES = 3, WATCHED_OBJECTS = 64, YOUNG_BLOCKS = 1 << 16, SCANNED_BYTES = 4096, BLAMED_CALLS = 256 };
enum { FOLLOWED_INSTRUCTIONS = 200000, OPEN_CHANGES = 16, SIEVE_SIZE = 16381 };

static struct account {
    struct leak *leak;
    uintptr_t objects[WATCHED_OBJECTS];
    uint32_t object_count;
    int64_t surplus;                /* of counts over pointers, at the last look */
    int64_t expected[CALL_DEPTH];   /* for each call that is under way */
    size_t first_share, shares_end; /* the further leaks that it was shared out into */
    bool is_closed;                 /* no call is sought for it any more */
    struct blame {
        uintptr_t entry;
        uint32_t line;
        int64_t sum;
        enum call_sort sort;
    } blames[BLAMED_CALLS];
} accounts[MAX_LEAKS];
static size_t account_count;

/* Pointers in older blocks are taken to stay as they are. */
static uintptr_t young[YOUNG_BLOCKS];
static uint32_t young_count;
static uintptr_t thread_locals[16]; /* the latest such blocks */
static uint32_t thread_local_count;
static bool on;

/* A pointer there goes with its thread, and so accounts for no reference. */
static bool is_thread_local(const struct block *block)
{
    struct stack callers = block->sort == BLOCK_MALLOC ? stack_capture(1) : (struct stack){0};
    return callers.count && modules_kind_at(callers.frames[0]) == MODULE_LOADER;
}

void balance_note_block(const struct block *block)
{
    if (!LOAD(on) || block->sort > BLOCK_OBJECT)
        return;
    if (is_thread_local(block)) {
        STORE(thread_locals[ADD(thread_local_count, 1) % COUNT_OF(thread_locals)], block->start);
        return;
    }
    uint32_t at = block->size <= SCANNED_BYTES ? ADD(young_count, 1) - 1 : YOUNG_BLOCKS;
    if (at < YOUNG_BLOCKS)
        young[at] = block->start;
    for (struct account *account = accounts; account < accounts + account_count; account++) {
        uintptr_t address = block->start + account->leak->object_offset;
        bool is_new = block->sort == BLOCK_OBJECT && block->origin &&
                      block->origin == account->leak->object_origin &&
                      account->object_count < WATCHED_OBJECTS;
        for (uint32_t i = 0; i < account->object_count; i++)
            is_new &= account->objects[i] != address;
        if (is_new)
            account->objects[account->object_count++] = address;
    }
}

static bool has_object(const struct account *account, uintptr_t address)
{
    for (uint32_t i = 0; i < account->object_count; i++)
        if (account->objects[i] == address)
            return true;
    return false;
}

/* It forgets the objects that have been freed, since another may get the address. */
static int64_t sum_counts(struct account *account)
{
    int64_t sum = 0;
    for (uint32_t i = account->object_count; i-- > 0;) {
        if (account->leak->value || ledger_find(account->objects[i] - account->leak->object_offset).origin ==
                                        account->leak->object_origin)
            sum += objects_count((object *)account->objects[i]);
        else
            account->objects[i] = account->objects[--account->object_count];
    }
    return sum;
}

static int compare_addresses(const void *left, const void *right)
{
    return (*(const uintptr_t *)left > *(const uintptr_t *)right) -
           (*(const uintptr_t *)left < *(const uintptr_t *)right);
}

/* An object on a free list still has its old pointers. */
static bool is_dead(const struct block *block)
{
    return block->sort == BLOCK_OBJECT && !objects_in(block);
}

static size_t sieve_place(uintptr_t address)
{
    return address / sizeof address % SIEVE_SIZE;
}

static void take_stock(void)
{
    /* Nearly all words point to none of the objects, and this says so at once. */
    static bool sieve[SIEVE_SIZE];
    memset(sieve, 0, sizeof sieve);
    for (struct account *account = accounts; account < accounts + account_count; account++) {
        account->surplus = sum_counts(account);
        for (uint32_t i = 0; i < account->object_count; i++)
            sieve[sieve_place(account->objects[i])] = true;
    }
    uint32_t count = MIN(LOAD(young_count), YOUNG_BLOCKS), kept = 0;
    qsort(young, count, sizeof *young, compare_addresses);
    for (uint32_t at = 0; at < count; at++) {
        struct block block =
            kept && young[kept - 1] == young[at] ? (struct block){0} : ledger_find(young[at]);
        if (!block.start)
            continue;
        young[kept++] = block.start;
        const uintptr_t *words = (const uintptr_t *)block.start;
        for (size_t i = 0, end = is_dead(&block) ? 0 : MIN(block.size, SCANNED_BYTES) / sizeof *words;
             i < end; i++)
            for (struct account *account = accounts;
                 sieve[sieve_place(words[i])] && account < accounts + account_count; account++)
                account->surplus -= has_object(account, words[i]);
    }
    STORE(young_count, kept);
    ADD(probe.state->header.beats, 1);
}

static double deadline;

/* take_stock leaves them out, as it does those of any object with no count. */
static int64_t pointers_in_dying(const struct account *account, object *dying)
{
    int64_t count = 0;
    const uintptr_t *words = (const uintptr_t *)dying;
    for (size_t i = objects_header_size() / sizeof *words; i < objects_basic_size(dying) / sizeof *words; i++)
        count += has_object(account, words[i]);
    return count;
}

static bool open_books(const struct native_call *call)
{
    if (clock_seconds() > deadline)
        return false;
    take_stock();
    for (struct account *account = accounts; account < accounts + account_count; account++)
        account->expected[call->depth] =
            account->surplus -
            (call->sort == CALL_DEALLOCATOR ? pointers_in_dying(account, (object *)call->arguments[0]) : 0);
    return false;
}

static bool is_in_thread_locals(const object *value)
{
    for (size_t i = 0; value && i < COUNT_OF(thread_locals); i++) {
        struct block block = thread_locals[i] ? ledger_find(thread_locals[i]) : (struct block){0};
        if (block.start && memmem((const void *)block.start, block.size, &value, sizeof(void *)))
            return true;
    }
    return false;
}

static void add_blame(struct account *account, const struct native_call *call, int64_t imbalance)
{
    struct blame *blame = account->blames;
    while (blame < account->blames + BLAMED_CALLS - 1 && blame->entry &&
           (blame->entry != call->entry || blame->line != call->line))
        blame++;
    if (blame < account->blames + BLAMED_CALLS - 1)
        *blame = (struct blame){call->entry, call->line, blame->sum + imbalance, call->sort};
    /* The calls around it are not to blame as well. */
    for (size_t outer = 0; outer < call->depth; outer++)
        account->expected[outer] += imbalance;
}

static void close_books(const struct native_call *call, uintptr_t result)
{
    if (clock_seconds() > deadline)
        return;
    take_stock();
    for (struct account *account = accounts; account < accounts + account_count; account++) {
        bool frees = call->sort == CALL_DEALLOCATOR;
        int64_t imbalance =
            account->surplus - account->expected[call->depth] - (!frees && has_object(account, result));
        if (frees ? imbalance > 0 : imbalance)
            add_blame(account, call, imbalance);
        account->leak->is.was_unnamed |= imbalance > 0 && is_in_thread_locals(account->leak->value);
    }
}

static int64_t sign_of(const struct leak *leak)
{
    return leak->is.amounts[0] < 0 ? -1 : 1;
}

/* A library may take a reference in one call and give it back in a later one, as autograd does. */
static void cancel_returns(struct account *account)
{
    int64_t sign = sign_of(account->leak);
    for (int across_libraries = 0; across_libraries < 2; across_libraries++) {
        for (struct blame *later = account->blames; later->entry; later++) {
            for (struct blame *earlier = later; earlier-- > account->blames && sign * later->sum < 0;) {
                if (!across_libraries && modules_find(earlier->entry) != modules_find(later->entry))
                    continue;
                int64_t returned = sign * MIN(MAX(sign * earlier->sum, 0), -sign * later->sum);
                earlier->sum -= returned;
                later->sum += returned;
            }
        }
    }
}

static void accuse(struct leak *leak, const struct blame *blame)
{
    leak->entry = blame->entry;
    leak->line = blame->line;
    leak->is.was_unnamed |= blame->sort == CALL_SETTER || blame->sort == CALL_DEALLOCATOR;
}

/* Where the calls' amounts add up to the drift, each is a mistake of its own. */
static bool share_out(const struct account *account, int64_t wanted, struct leaks *leaks)
{
    struct leak *leak = account->leak;
    int64_t sign = sign_of(leak), total = 0;
    for (const struct blame *blame = account->blames; blame->entry; blame++) {
        if (sign * blame->sum > 0 && blame->sum % PASSES)
            return false;
        total += MAX(sign * blame->sum, 0);
    }
    for (const struct blame *blame = account->blames; total == wanted && blame->entry; blame++) {
        struct leak *share = sign * blame->sum <= 0 ? NULL : leak->entry ? leaks_add(leaks) : leak;
        if (!share)
            continue;
        *share = *leak;
        accuse(share, blame);
        for (size_t quarter = 0; quarter < QUARTERS; quarter++)
            share->is.amounts[quarter] = blame->sum / PASSES * (int64_t)leak->is.passes;
    }
    return total == wanted;
}

/* A call that stores a pointer in an older block looks unbalanced too, so the amount should also be right. Of
 * equals, the object's own library is likelier to hold it by right. */
static void choose_call(struct account *account, struct leaks *leaks)
{
    struct leak *leak = account->leak;
    int64_t sign = sign_of(leak), least = INT64_MAX,
            wanted = leak->value ? sign * leak->is.amounts[1] * PASSES / (int64_t)leak->is.passes
                                 : MAX(account->surplus, PASSES);
    cancel_returns(account);
    if (leak->value && share_out(account, wanted, leaks))
        return;
    const struct blame *chosen = NULL;
    for (const struct blame *blame = account->blames; blame->entry; blame++) {
        int64_t distance = llabs(sign * blame->sum - wanted),
                rank =
                    2 * distance + (leak->value && objects_is_from(leak->value, modules_find(blame->entry)));
        if (sign * blame->sum <= 0)
            continue;
        leak->is.has_rival = distance == least / 2 || (leak->is.has_rival && rank > least);
        if (rank < least) {
            least = rank;
            chosen = blame;
        }
    }
    if (chosen)
        accuse(leak, chosen);
}

/* All are chosen before any further pass, while each surplus is that of these. */
static void keep_books(const struct call_observer *books, struct leaks *leaks, void (*take_pass)(void))
{
    calls_observe(books);
    for (int pass = 0; pass < PASSES && clock_seconds() < deadline; pass++)
        take_pass();
    take_stock();
    for (struct account *account = accounts; account < accounts + account_count; account++) {
        if (account->is_closed)
            continue;
        account->first_share = leaks->count;
        choose_call(account, leaks);
        account->shares_end = leaks->count;
    }
}

static struct account new_account(struct leak *leak)
{
    return (struct account){leak, {(uintptr_t)leak->value}, .object_count = leak->value != NULL};
}

/* A reference that was rightly stored in an object is lost if that is freed without releasing it. Not so one
 * that a call only borrowed, which leaves that call short. Returns whether any account is worth more passes.
 */
static bool reopen_unexplained(void)
{
    bool any = false;
    for (struct account *account = accounts; account < accounts + account_count; account++) {
        struct leak *leak = account->leak;
        account->is_closed = leak->entry || leak->deallocator || sign_of(leak) < 0;
        for (const struct blame *blame = account->blames; blame->entry; blame++)
            account->is_closed |= blame->sum < 0;
        if (!account->is_closed)
            *account = new_account(leak);
        any |= !account->is_closed;
    }
    return any;
}

/* The changes in the guilty call that no later one has undone. */
static struct {
    struct account *account;
    int64_t first_counts, counts, instructions;
    struct stack changes[OPEN_CHANGES];
    size_t open;
} close_up;

static bool follow_if_guilty(const struct native_call *call)
{
    const struct leak *leak = close_up.account->leak;
    if (call->entry != leak->entry || call->line != leak->line || leak->change.count ||
        close_up.instructions > FOLLOWED_INSTRUCTIONS)
        return false;
    close_up.first_counts = close_up.counts = sum_counts(close_up.account);
    close_up.open = 0;
    return true;
}

/* In a hook, this thread may have the ledger's lock. */
static bool look_after_instruction(void)
{
    int64_t counts = self.busy > 1 ? close_up.counts : sum_counts(close_up.account),
            change = (counts - close_up.counts) * sign_of(close_up.account->leak);
    close_up.counts = counts;
    if (change > 0 && close_up.open < OPEN_CHANGES) {
        close_up.changes[close_up.open] = stack_capture_interrupted(false);
        close_up.changes[close_up.open++].frames[0]--;
    } else if (change < 0 && close_up.open) {
        close_up.open--;
    }
    ADD(probe.state->header.beats, 1);
    return ++close_up.instructions <= FOLLOWED_INSTRUCTIONS;
}

static void keep_open_change(const struct native_call *call, UNUSED uintptr_t result)
{
    struct leak *leak = close_up.account->leak;
    /* Where the mistake is a change that was not made, there is none to show. */
    if (call->entry == leak->entry && call->line == leak->line && close_up.open && !leak->change.count &&
        (close_up.counts - close_up.first_counts) * sign_of(leak) > 0)
        leak->change = close_up.changes[0];
}

static void look_closely(struct account *account, void (*take_pass)(void))
{
    static struct call_observer closely = {follow_if_guilty, keep_open_change,
                                           .step = look_after_instruction};
    /* A count is an object's first word, except on a free-threaded build. */
    closely.sole_byte = py.free_threaded ? 0 : (uintptr_t)account->leak->value;
    close_up.account = account;
    close_up.instructions = 0;
    calls_observe(&closely);
    if (account->leak->entry && clock_seconds() < deadline)
        take_pass();
    else if (!account->leak->entry && clock_seconds() > deadline)
        probe_note_limit(LIMIT_BALANCE_SECONDS);
}

void balance_find_calls(struct leaks *leaks, void (*take_pass)(void))
{
    static const struct call_observer of_calls = {open_books, close_books, .step = NULL},
                                      of_deallocators = {open_books, close_books, .sees_deallocators = true};
    for (struct leak *leak = leaks->items; leak < leaks->items + leaks->count; leak++)
        if (leak->is.holding == HOLDING_UNBALANCED)
            accounts[account_count++] = new_account(leak);
    if (!account_count)
        return;
    STORE(on, true);
    deadline = clock_seconds() + MAX_BALANCE_SECONDS;
    keep_books(&of_calls, leaks, take_pass);
    if (reopen_unexplained() && clock_seconds() < deadline)
        keep_books(&of_deallocators, leaks, take_pass);
    for (struct account *account = accounts; account < accounts + account_count; account++) {
        look_closely(account, take_pass);
        for (size_t at = account->first_share; at < account->shares_end; at++) {
            account->leak = &leaks->items[at];
            look_closely(account, take_pass);
        }
    }
    calls_observe(NULL);
    STORE(on, false);
}
