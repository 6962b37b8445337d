#include "process/unwind.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>

#include "evidence/symbols.h"
#include "protocol/modules.h"
#include "util/files.h"

struct walk {
    Dwfl *session;
    json_t *frames;
};

static enum module_kind kind_of(const char *name)
{
    if (g_str_has_prefix(name, "libgilroy-probe"))
        return MODULE_PROBE;
    if (g_str_has_prefix(name, "python") || g_str_has_prefix(name, "libpython"))
        return MODULE_INTERPRETER;
    return module_name_is_system(name) ? MODULE_SYSTEM : MODULE_LIBRARY;
}

static int add_frame(Dwfl_Frame *state, void *argument)
{
    struct walk *walk = argument;
    Dwarf_Addr address, bias = 0;
    bool interrupted;
    if (!dwfl_frame_pc(state, &address, &interrupted) || json_array_size(walk->frames) == MAX_FRAMES)
        return DWARF_CB_ABORT;
    Dwfl_Module *module = dwfl_addrmodule(walk->session, address -= !interrupted);
    if (!module || !dwfl_module_getelf(module, &bias))
        return DWARF_CB_OK;
    const char *path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    struct code_address frame = {path, kind_of(path_name(path)), address - bias};
    if (frame.kind != MODULE_PROBE)
        json_array_append_new(walk->frames,
                              json_pack("{siso}", "kind", frame.kind, "frame", symbols_describe(&frame)));
    return DWARF_CB_OK;
}

json_t *unwind_threads(int pid, const int *tids, size_t count)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    json_t *stacks = json_object();
    Dwfl *session = dwfl_begin(&callbacks);
    bool attached = session && dwfl_linux_proc_report(session, pid) == 0 &&
                    dwfl_report_end(session, NULL, NULL) == 0 &&
                    dwfl_linux_proc_attach(session, pid, false) == 0;
    for (size_t i = 0; attached && i < count; i++) {
        struct walk walk = {session, json_array()};
        char key[16];
        snprintf(key, sizeof key, "%d", tids[i]);
        dwfl_getthread_frames(session, tids[i], add_frame, &walk);
        if (json_array_size(walk.frames))
            json_object_set(stacks, key, walk.frames);
        json_decref(walk.frames);
    }
    dwfl_end(session);
    return stacks;
}
