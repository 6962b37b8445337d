#include "process/unwind.h"

#include <elfutils/libdwfl.h>

#include "evidence/symbols.h"
#include "protocol/modules.h"
#include "util/files.h"

static enum module_kind kind_of(const char *name)
{
    if (g_str_has_prefix(name, "libgilroy-probe"))
        return MODULE_PROBE;
    if (text_starts_with_any(name, WORDS("python", "libpython")))
        return MODULE_INTERPRETER;
    return module_name_is_system(name) ? MODULE_SYSTEM : MODULE_LIBRARY;
}

static int add_frame(Dwfl_Frame *state, void *argument)
{
    struct frames *frames = argument;
    Dwarf_Addr address, bias = 0;
    bool interrupted;
    if (!dwfl_frame_pc(state, &address, &interrupted) || frames->count == MAX_FRAMES)
        return DWARF_CB_ABORT;
    Dwfl_Module *module =
        dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(state)), address -= !interrupted);
    if (!module || !dwfl_module_getelf(module, &bias))
        return DWARF_CB_OK;
    const char *path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    struct code_address place = {path, kind_of(path_name(path)), address - bias};
    if (place.kind != MODULE_PROBE)
        list_add(frames, symbols_describe(&place));
    return DWARF_CB_OK;
}

bool unwind_threads(struct stall *stall, const struct numbers *tids)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    bool attached = session && dwfl_linux_proc_report(session, stall->pid) == 0 &&
                    dwfl_report_end(session, NULL, NULL) == 0 &&
                    dwfl_linux_proc_attach(session, stall->pid, false) == 0;
    bool any = false;
    stall->traced = g_new0(struct frames, stall->snapshot.count);
    for (size_t i = 0; attached && i < tids->count; i++) {
        int tid = (int)tids->items[i];
        struct frames *frames =
            &stall->traced[snapshot_thread(&stall->snapshot, tid) - stall->snapshot.threads];
        dwfl_getthread_frames(session, tid, add_frame, frames);
        any |= frames->count > 0;
    }
    dwfl_end(session);
    return any;
}
