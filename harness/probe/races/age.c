#include "probe/races/age.h"

#include "probe/recording/stack.h"

enum { KERNEL_MAPPINGS = 1 << 16, MAPS_TEXT_SIZE = 32 << 20 };
/* A system call may fill a block of this size, and fails on a protected page. */
enum { BUFFER_SIZE = 1024 };
/* A larger mapping only reserves addresses, as a sanitizer's shadow does. */
#define LARGEST_MAPPING ((uintptr_t)64 << 30)

static struct region {
    uintptr_t start, end;
    struct page *pages;
} * regions;
static size_t region_count;

static struct page *all_pages;
static size_t all_pages_size;

/* A dead thread's stays, since the C library gives its stack to the next. */
static struct thread_memory {
    uintptr_t handle, bottom, top, signal_stack, signal_stack_end;
} threads[2 * MAX_SLOTS];

void age_note_thread(void *signal_stack, size_t size)
{
    static uint32_t count;
    uintptr_t handle = (uintptr_t)pthread_self();
    /* The main thread's own variables lie around its handle. The others' are in their stacks. */
    void *bottom = (void *)(MIN((uintptr_t)&self, (uintptr_t)&errno) - AGE_PAGE_SIZE);
    size_t extent = handle + AGE_PAGE_SIZE - (uintptr_t)bottom;
    pthread_attr_t attributes;
    if (self.role != ROLE_MAIN && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &extent);
        pthread_attr_destroy(&attributes);
    }
    struct thread_memory *entry = threads;
    while (entry < threads + COUNT_OF(threads) && entry->handle && entry->handle != handle)
        entry++;
    if (entry == threads + COUNT_OF(threads) || !entry->handle)
        entry = &threads[(ADD(count, 1) - 1) % COUNT_OF(threads)];
    *entry = (struct thread_memory){handle, (uintptr_t)bottom, (uintptr_t)bottom + extent,
                                    (uintptr_t)signal_stack, (uintptr_t)signal_stack + size};
}

struct page *age_page(uintptr_t address)
{
    size_t low = 0, count = LOAD(region_count);
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (regions[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && regions[low].start <= address
               ? &regions[low].pages[(address - regions[low].start) / AGE_PAGE_SIZE]
               : NULL;
}

/* Of the lines that start "7f00-7f80 rw-p". Returns how many it has put in `regions`. */
static size_t list_mappings(char *text)
{
    size_t count = 0;
    libc_read_text("/proc/self/maps", text, MAPS_TEXT_SIZE);
    for (char *line; (line = strsep(&text, "\n")) && *line && count < KERNEL_MAPPINGS;) {
        uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        if (strncmp(line, " rw-p", 5) == 0 && end - start <= LARGEST_MAPPING && !strstr(line, "[stack]") &&
            !strstr(line, " /dev/"))
            regions[count++] = (struct region){start, end, NULL};
    }
    return count;
}

/* What was never touched is an allocator's reserve. */
static void mark_resident(const struct region *region)
{
    unsigned char resident[4096];
    size_t pages = (region->end - region->start) / AGE_PAGE_SIZE;
    for (size_t at = 0; at < pages; at += sizeof resident) {
        size_t count = MIN(pages - at, sizeof resident);
        if (mincore((void *)(region->start + at * AGE_PAGE_SIZE), count * AGE_PAGE_SIZE, resident) != 0)
            return;
        for (size_t i = 0; i < count; i++)
            if (resident[i] & 1)
                region->pages[at + i].old = true;
    }
}

static void mark(uintptr_t start, uintptr_t end, bool old, bool in_library)
{
    for (uintptr_t at = start - start % AGE_PAGE_SIZE; at < end; at += AGE_PAGE_SIZE) {
        struct page *page = age_page(at);
        if (page && (page->old || old))
            *page = (struct page){.old = old, .in_library = in_library};
    }
}

static void mark_modules(void)
{
    for (const struct module *module = NULL; (module = modules_next(module));)
        for (const ElfW(Phdr) *part = module->parts; part < module->parts + module->part_count; part++)
            if (part->p_type == PT_LOAD && part->p_flags & PF_W)
                mark(module->base + part->p_vaddr, module->base + part->p_vaddr + part->p_memsz,
                     module->kind != MODULE_PROBE && module->kind != MODULE_LOADER,
                     module->kind == MODULE_LIBRARY || module->kind == MODULE_SYSTEM);
}

/* A handle points to itself, until its memory is put to another use. */
static void check_handle(void *argument)
{
    uintptr_t *handle = argument, address = EXCHANGE(*handle, 0);
    *handle = *(const uintptr_t *)address;
}

/* The kernel ends a thread that it can't deliver a signal to, so no stack may be protected. */
static void leave_out_threads(void)
{
    for (const struct thread_memory *thread = threads; thread < threads + COUNT_OF(threads); thread++) {
        uintptr_t content = age_page(thread->handle) ? thread->handle : 0;
        /* A dead thread's stack may have been unmapped since the mappings were listed. */
        if (content)
            stack_protect(check_handle, &content);
        if (!content || content != thread->handle)
            continue;
        mark(thread->bottom, thread->top, false, false);
        mark(thread->signal_stack, thread->signal_stack_end, false, false);
    }
}

bool age_take_snapshot(void)
{
    STORE(region_count, 0);
    if (all_pages)
        libc()->munmap(all_pages, all_pages_size);
    if (!regions)
        regions = libc_map(KERNEL_MAPPINGS * sizeof *regions, PROT_READ | PROT_WRITE);
    char *text = libc_map(MAPS_TEXT_SIZE, PROT_READ | PROT_WRITE);
    size_t count = regions && text ? list_mappings(text) : 0, pages = 0;
    for (size_t i = 0; i < count; i++)
        pages += (regions[i].end - regions[i].start) / AGE_PAGE_SIZE;
    all_pages_size = pages * sizeof *all_pages;
    all_pages = libc_map(all_pages_size, PROT_READ | PROT_WRITE);
    if (text)
        libc()->munmap(text, MAPS_TEXT_SIZE);
    if (!all_pages)
        return false;

    pages = 0;
    for (struct region *region = regions; region < regions + count; region++) {
        region->pages = all_pages + pages;
        pages += (region->end - region->start) / AGE_PAGE_SIZE;
        mark_resident(region);
    }
    STORE(region_count, count);
    modules_refresh();
    leave_out_threads();
    /* After that, since the margin around the main thread's variables may reach into a library. */
    mark_modules();
    mark((uintptr_t)regions, (uintptr_t)(regions + KERNEL_MAPPINGS), false, false);
    return true;
}

void age_note_thread_end(void)
{
    for (struct thread_memory *thread = threads; thread < threads + COUNT_OF(threads) && thread->handle;
         thread++)
        if (thread->handle == (uintptr_t)pthread_self())
            thread->signal_stack = thread->signal_stack_end = 0;
}

bool age_each_run(bool (*visit)(uintptr_t start, size_t size))
{
    for (const struct region *region = regions; region < regions + region_count; region++) {
        size_t pages = (region->end - region->start) / AGE_PAGE_SIZE;
        for (size_t first = 0, end = 0; first < pages; first = ++end) {
            while (end < pages && region->pages[end].old)
                end++;
            if (end > first && !visit(region->start + first * AGE_PAGE_SIZE, (end - first) * AGE_PAGE_SIZE))
                return false;
        }
    }
    return true;
}

bool age_is_old(uintptr_t address)
{
    const struct page *page = age_page(address);
    size_t grain = address % AGE_PAGE_SIZE / AGE_GRAIN;
    return page && LOAD(page->old) && !(LOAD(page->young[grain / 8]) >> grain % 8 & 1);
}

void age_make_young(uintptr_t start, size_t size, void (*retire)(uintptr_t address, struct page *page))
{
    uintptr_t end = start + size;
    for (uintptr_t at = start, next; at < end && size <= LARGEST_MAPPING; at = next) {
        next = at - at % AGE_PAGE_SIZE + AGE_PAGE_SIZE;
        struct page *page = age_page(at);
        if (!page || !LOAD(page->old))
            continue;
        if (size >= BUFFER_SIZE) {
            STORE(page->old, false);
            retire(at, page);
            continue;
        }
        for (size_t grain = at % AGE_PAGE_SIZE / AGE_GRAIN;
             grain <= (MIN(end, next) - 1) % AGE_PAGE_SIZE / AGE_GRAIN; grain++)
            __atomic_or_fetch(&page->young[grain / 8], (uint8_t)(1U << grain % 8), __ATOMIC_RELAXED);
    }
}
