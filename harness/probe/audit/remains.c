#include "probe/audit/remains.h"

#include "probe/audit/open_files.h"
#include "probe/base/python.h"
#include "probe/features/serving.h"
#include "probe/recording/evidence.h"

/* Pools and caches fill in the first part of the requests. */
enum { WARM_UP_SHARE = 5, ENLARGED = 1 };

struct count {
    uint32_t first, end;
    bool *has_left;
    struct remains_payload remains;
};

void remains_note_block(struct block block, size_t written)
{
    block.number = LOAD(serving_answered);
    block.origin = written && written < block.size ? ENLARGED : 0;
    if (block.number)
        ledger_add(block);
}

static void count_block(const struct block *block, void *argument)
{
    struct count *count = argument;
    if (block->number < count->first || block->number >= count->end)
        return;
    count->has_left[block->number] = true;
    if (block->origin == ENLARGED && block->number >= count->end / 2)
        count->remains.enlarged_bytes = MAX(count->remains.enlarged_bytes, block->size);
}

void remains_record(int64_t descriptors_at_first)
{
    struct count count = {.end = LOAD(serving_answered)};
    count.first = 1 + count.end / WARM_UP_SHARE;
    count.has_left = libc_map(count.end, PROT_READ | PROT_WRITE);
    if (!count.has_left)
        return;
    self.busy++;
    python_clear_caches();
    python_discard(python_call_in("gc", "collect", "()"));
    ledger_each(count_block, &count);
    uint64_t gap = 0;
    for (uint32_t number = count.first; number < count.end; number++) {
        count.remains.requests++;
        count.remains.leaving += count.has_left[number];
        gap = count.has_left[number] ? 0 : gap + 1;
        count.remains.longest_gap = MAX(count.remains.longest_gap, gap);
    }
    int64_t descriptors = open_files_count();
    count.remains.descriptors = (uint64_t)MAX(descriptors - descriptors_at_first, 0);
    evidence_write(RECORD_REMAINS, .as.remains = count.remains);
    self.busy--;
}
