#include "process/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/limits.h"
#include "util/files.h"

/* A pipe of one page has room again only once all of it has been read. That is exact but slow, so a trial
 * that has read in bulk gets a larger one, and may use up that much more than it reads. */
enum { ONE_PAGE = 4096, CHUNK = 64 << 10, BULK = 1 << 20 };

static GMutex lock;
/* To the end of the scope. */
#define HOLD_LOCK G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock)

static struct {
    enum { SOURCE_NONE, SOURCE_DEVICE, SOURCE_FILE, SOURCE_PIPE, SOURCE_SOCKET } kind;
    off_t start;      /* of a file */
    size_t used;      /* by the trial that read most */
    GByteArray *kept; /* those bytes of a pipe or socket, up to MAX_INPUT_BYTES */
} source;

struct input {
    int theirs;
    int ours, window[2], stop[2]; /* the feeder's: it writes, peeks through, and is told to end */
    GThread *feeder;
};

void input_share(void)
{
    struct stat info;
    if (isatty(STDIN_FILENO) || fstat(STDIN_FILENO, &info) != 0)
        return;
    source.kind = S_ISFIFO(info.st_mode)   ? SOURCE_PIPE
                  : S_ISSOCK(info.st_mode) ? SOURCE_SOCKET
                  : S_ISREG(info.st_mode)  ? SOURCE_FILE
                                           : SOURCE_DEVICE;
    source.start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    source.kept = g_byte_array_new();
}

bool input_was_read(void)
{
    HOLD_LOCK;
    return source.used > 0;
}

/* Copies what comes at `offset` without using it up. Returns as read does, and never waits. */
static ssize_t peek(const struct input *input, size_t offset, guint8 *chunk)
{
    HOLD_LOCK;
    if (offset < source.used) {
        size_t size = offset < source.kept->len ? MIN(source.kept->len - offset, CHUNK) : 0;
        memcpy(chunk, source.kept->data + (size ? offset : 0), size);
        return (ssize_t)size;
    }
    if (source.kind == SOURCE_SOCKET)
        return recv(STDIN_FILENO, chunk, CHUNK, MSG_PEEK | MSG_DONTWAIT);
    ssize_t size = tee(STDIN_FILENO, input->window[1], CHUNK, SPLICE_F_NONBLOCK);
    return size > 0 ? read(input->window[0], chunk, CHUNK) : size;
}

/* What a trial has read, and no other before it, is taken from the source and kept. */
static void use_up_to(size_t offset)
{
    HOLD_LOCK;
    guint8 chunk[CHUNK];
    /* Another process may have taken it meanwhile. */
    bool is_there = offset > source.used && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
    ssize_t size = is_there ? read(STDIN_FILENO, chunk, MIN(offset - source.used, CHUNK)) : 0;
    if (size > 0 && offset <= MAX_INPUT_BYTES)
        g_byte_array_append(source.kept, chunk, (guint)size);
    source.used = MAX(source.used, offset);
}

/* Returns false once the trial is over. */
static bool await(const struct input *input, int fd, short event, int milliseconds)
{
    struct pollfd waits[] = {{input->stop[0], POLLIN, 0}, {fd, event, 0}};
    return TEMP_FAILURE_RETRY(poll(waits, COUNT_OF(waits), milliseconds)) >= 0 && !waits[0].revents;
}

static void *feed(void *argument)
{
    /* Another job's feeder may take what this one is waiting for, and keep it. */
    enum { LOOK_AGAIN_MS = 50 };
    struct input *input = argument;
    guint8 chunk[CHUNK];
    size_t offset = 0;
    for (bool going = true; going;) {
        ssize_t size = peek(input, offset, chunk);
        if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
            going = await(input, STDIN_FILENO, POLLIN, LOOK_AGAIN_MS);
            continue;
        }
        if (size <= 0 || (size = write(input->ours, chunk, (size_t)size)) <= 0)
            break;
        if (offset < BULK && offset + (size_t)size >= BULK)
            fcntl(input->ours, F_SETPIPE_SZ, CHUNK);
        going = await(input, input->ours, POLLOUT, -1);
        int unread = 0;
        if (!going)
            ioctl(input->ours, FIONREAD, &unread);
        use_up_to(offset += (size_t)MAX(size - unread, 0));
    }
    close(input->ours);
    input->ours = -1;
    return NULL;
}

static bool start_feeder(struct input *input)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    input->theirs = ends[0];
    input->ours = ends[1];
    return fcntl(input->ours, F_SETPIPE_SZ, ONE_PAGE) > 0 && fcntl(input->ours, F_SETFL, O_NONBLOCK) == 0 &&
           pipe2(input->window, O_CLOEXEC) == 0 && pipe2(input->stop, O_CLOEXEC) == 0 &&
           (input->feeder = g_thread_try_new("input", feed, input, NULL));
}

/* Opened anew, a file has a position of its own. Where that is not allowed, the trials share gilroy's. */
static bool open_again(struct input *input)
{
    if (source.kind == SOURCE_FILE)
        input->theirs = open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC);
    if (input->theirs < 0)
        input->theirs = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (source.kind == SOURCE_FILE)
        lseek(input->theirs, source.start, SEEK_SET);
    return input->theirs >= 0;
}

bool input_open(struct input **input, struct error *err)
{
    if (source.kind == SOURCE_NONE)
        return true;
    HOLD_LOCK;
    bool is_stream = source.kind == SOURCE_PIPE || source.kind == SOURCE_SOCKET;
    if (is_stream && source.used > MAX_INPUT_BYTES)
        return error_set(
            err,
            "the program read more than %s from a pipe on its standard input, which gilroy can't "
            "give it again; use a file",
            text_bytes(MAX_INPUT_BYTES).text);
    *input = g_new(struct input, 1);
    **input = (struct input){-1, -1, {-1, -1}, {-1, -1}, NULL};
    return (is_stream ? start_feeder : open_again)(*input) ||
           error_errno(err, "cannot pass on the standard input");
}

int input_descriptor(const struct input *input)
{
    return input->theirs;
}

void input_close(struct input *input)
{
    if (!input)
        return;
    /* Not by closing it, since a process that another job is starting holds it open for a moment. */
    if (input->feeder && write(input->stop[1], "", 1) == 1)
        g_thread_join(input->feeder);
    off_t position = source.kind == SOURCE_FILE ? lseek(input->theirs, 0, SEEK_CUR) : 0;
    if (source.kind == SOURCE_FILE && position >= source.start) {
        HOLD_LOCK;
        source.used = MAX(source.used, (size_t)(position - source.start));
        lseek(STDIN_FILENO, source.start + (off_t)source.used, SEEK_SET);
    }
    const int all[] = {input->theirs,    input->ours,    input->window[0],
                       input->window[1], input->stop[0], input->stop[1]};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        descriptor_close(&all[i]);
    g_free(input);
}
