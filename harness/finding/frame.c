#include "finding/frame.h"

#include "util/files.h"

static const struct member frame_members[] = {
    MEMBER(frame, module, ALWAYS),  MEMBER(frame, function, NULLABLE), MEMBER(frame, offset, ALWAYS),
    MEMBER(frame, file, OPTIONAL),  MEMBER(frame, line, OPTIONAL),     MEMBER(frame, name, OPTIONAL),
    MEMBER(frame, entry, UNSTORED),
};
DEFINE_SHAPE(frame);

static const struct member python_frame_members[] = {
    MEMBER(python_frame, file, ALWAYS),
    MEMBER(python_frame, line, ALWAYS),
    MEMBER(python_frame, function, ALWAYS),
};
DEFINE_SHAPE(python_frame);

const char *frame_function(const struct frame *frame)
{
    return frame && frame->function ? frame->function : "";
}

const char *frame_name(const struct frame *frame)
{
    return frame && frame->name ? frame->name : frame_function(frame);
}

const char *frame_module(const struct frame *frame)
{
    return frame ? frame->module : "";
}

const char *python_frame_function(const struct python_frame *frame)
{
    return frame ? frame->function : "";
}

const char *python_frame_file(const struct python_frame *frame)
{
    return frame ? frame->file : "";
}

bool python_frame_is_installed(const struct python_frame *frame)
{
    return strstr(python_frame_file(frame), "-packages/");
}

bool python_frames_share_line(const struct python_frame *left, const struct python_frame *right)
{
    return left && right && left->line == right->line && text_equals(left->file, right->file);
}

bool frames_share_address(const struct frame *left, const struct frame *right)
{
    return left && right && left->offset == right->offset && text_equals(left->module, right->module);
}

bool python_frames_are_same(const struct python_frames *left, const struct python_frames *right)
{
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = python_frames_share_line(left->items[i], right->items[i]);
    return same;
}

char *frame_label(const struct frame *frame)
{
    return frame && frame->name ? g_strdup(frame->name) : frame_symbol(frame);
}

char *frame_symbol(const struct frame *frame)
{
    if (!frame || *frame_function(frame))
        return g_strdup(frame ? frame->function : "the interpreter");
    const char *module = frame->module, *tag = strstr(module, ".cpython-");
    return g_strdup_printf("%.*s%s+0x%" PRIx64, tag ? (int)(tag - module) : (int)strlen(module), module,
                           tag ? ".so" : "", frame->offset);
}

char *python_frame_label(const struct python_frame *frame)
{
    return g_strdup_printf("%s:%" PRId64, path_name(frame->file), frame->line);
}

char *module_stem(const char *module)
{
    size_t length = strcspn(module, ".");
    for (size_t at = 1; at + 1 < length; at++) {
        const char *rest = module + at + 1;
        bool version = strchr("0123456789", rest[rest[0] == 'r']) != NULL;
        if (module[at] == '-' && (version || strspn(rest, "0123456789abcdef") >= 8))
            length = at;
    }
    return g_strndup(module, length);
}

bool module_is_extension(const char *module)
{
    return text_has_any(module, WORDS(".cpython-", ".abi3"));
}

char *function_bare_name(const char *function)
{
    g_autoptr(GString) bare = g_string_new("");
    int depth = 0;
    for (const char *at = function; *at && (depth || *at != '.'); at++) {
        if (!depth && g_str_has_prefix(at, "operator") && (at == function || at[-1] == ':') && at[8] &&
            strchr("()<>[]-", at[8])) {
            /* An operator's brackets are its name, and need not pair. */
            size_t length = 9 + strcspn(at + 9, "(");
            g_string_append_len(bare, at, (gssize)length);
            at += length - 1;
        } else if (strchr("<([", *at)) {
            depth++;
        } else if (depth && strchr(">)]", *at)) {
            depth--;
        } else if (!depth) {
            g_string_append_c(bare, *at);
        }
    }
    while (g_str_has_suffix(bare->str, " ") || g_str_has_suffix(bare->str, " const"))
        g_string_truncate(bare, (size_t)(strrchr(bare->str, ' ') - bare->str));
    const char *start = strrchr(bare->str, ' ');
    start = start && !strstr(bare->str, "operator ") ? start + 1 : bare->str;
    return g_strdup(start + strspn(start, ":"));
}
