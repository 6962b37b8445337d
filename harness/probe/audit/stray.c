#include "probe/audit/stray.h"

#include "probe/races/paths.h"
#include "probe/races/watch.h"
#include "probe/recording/evidence.h"

static const struct audit_settings *const settings = &probe.instructions.audit;

static struct copy {
    unsigned char *start, *bytes;
    size_t size, part;
    bool changed;
} copies[MAX_NAMED_PARTS];
static size_t copy_count;

void stray_begin(void)
{
    unsigned char *room = libc_map(MAX_COPIED_BUFFERS, PROT_READ | PROT_WRITE);
    size_t used = 0;
    struct buffer_part buffer;
    for (size_t part = 0; room && paths_next_buffer(&part, &buffer); part++) {
        if (buffer.size > MAX_COPIED_BUFFERS - used)
            continue;
        copies[copy_count++] = (struct copy){buffer.start, memcpy(room + used, buffer.start, buffer.size),
                                             buffer.size, .part = part};
        used += buffer.size;
    }
    if (settings->buffer && settings->buffer <= copy_count) {
        watch_prepare();
        watch_begin((uintptr_t)copies[settings->buffer - 1].start + settings->offset, WATCH_WRITES);
    }
}

static void compare(void *argument)
{
    struct copy *copy = argument;
    uint64_t number = (uint64_t)(copy - copies) + 1, offset = 0;
    if (memcmp(copy->start, copy->bytes, copy->size) == 0)
        return;
    while (copy->start[offset] == copy->bytes[offset] && offset + 1 < copy->size)
        offset++;
    char path[PATH_SIZE];
    if (!EXCHANGE(copy->changed, true))
        evidence_write(RECORD_STRAY, .as.stray = {number, offset},
                       .texts = TEXTS(paths_spell(copy->part, path)));
    if (number == settings->buffer) {
        watch_end();
        memcpy(copy->start, copy->bytes, copy->size);
    }
}

void stray_check(void)
{
    self.busy++;
    for (size_t i = 0; i < copy_count; i++)
        stack_protect(compare, &copies[i]);
    self.busy--;
}
