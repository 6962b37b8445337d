#include "probe/hooks/requests.h"

#include "probe/features/serving.h"
#include "probe/races/races.h"
#include "probe/recording/stack.h"

enum { FOLLOWED_DESCRIPTORS = 1 << 16 };

static uint8_t connections[FOLLOWED_DESCRIPTORS];
enum { NO_CONNECTION, ANSWERED, ASKED };

static void (*on_first)(void);
static uint32_t is_paused;

void requests_on_first(void (*action)(void))
{
    on_first = action;
}

void requests_pause(bool paused)
{
    STORE(is_paused, paused);
    futex_wake(&is_paused);
}

static bool is_connection(int fd)
{
    return serving && (unsigned)fd < FOLLOWED_DESCRIPTORS && LOAD(connections[fd]);
}

static int note_accepted(int fd)
{
    if ((unsigned)fd < FOLLOWED_DESCRIPTORS)
        STORE(connections[fd], ANSWERED);
    return fd;
}

static ssize_t note_read(int fd, ssize_t size)
{
    while (LOAD(is_paused) && !self.holds_gil)
        futex_wait(&is_paused, true, 0);
    if (size > 0) {
        STORE(connections[fd], ASKED);
        STORE(serving->last_asked, probe.pid);
    }
    return size;
}

static void note_write(int fd)
{
    if (!is_connection(fd) || EXCHANGE(connections[fd], ANSWERED) != ASKED || !serving_is_driven())
        return;
    ADD(serving->requests, 1);
    if (ADD(serving_answered, 1) == 1 && on_first) {
        int saved = errno;
        self.busy++;
        on_first();
        self.busy--;
        errno = saved;
    }
}

INTERPOSER int accept(int fd, __SOCKADDR_ARG address, socklen_t *size)
{
    return serving ? note_accepted(libc()->accept(fd, address, size)) : libc()->accept(fd, address, size);
}

INTERPOSER int accept4(int fd, __SOCKADDR_ARG address, socklen_t *size, int flags)
{
    return serving ? note_accepted(libc()->accept4(fd, address, size, flags))
                   : libc()->accept4(fd, address, size, flags);
}

INTERPOSER int close(int fd)
{
    /* After vfork this memory is the parent's. */
    if (is_connection(fd) && getpid() == probe.pid)
        STORE(connections[fd], NO_CONNECTION);
    return libc()->close(fd);
}

#define DEFINE_READER(name, parameters, arguments)                                                           \
    INTERPOSER ssize_t name parameters                                                                       \
    {                                                                                                        \
        races_open_buffer(data, size);                                                                       \
        return is_connection(fd) ? note_read(fd, libc()->name arguments) : libc()->name arguments;           \
    }
DEFINE_READER(read, (int fd, void *data, size_t size), (fd, data, size))
DEFINE_READER(recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
DEFINE_READER(pread, (int fd, void *data, size_t size, off_t offset), (fd, data, size, offset))
DEFINE_READER(pread64, (int fd, void *data, size_t size, off64_t offset), (fd, data, size, offset))

INTERPOSER ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    return is_connection(fd) ? note_read(fd, libc()->recvmsg(fd, message, flags))
                             : libc()->recvmsg(fd, message, flags);
}

#define DEFINE_WRITER(name, parameters, arguments)                                                           \
    INTERPOSER ssize_t name parameters                                                                       \
    {                                                                                                        \
        note_write(fd);                                                                                      \
        return libc()->name arguments;                                                                       \
    }
DEFINE_WRITER(writev, (int fd, const struct iovec *parts, int count), (fd, parts, count))
DEFINE_WRITER(send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags))
DEFINE_WRITER(sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags))

INTERPOSER ssize_t write(int fd, const void *data, size_t size)
{
    if (!LIKELY(fd != PYTHON_STACK_DESCRIPTOR))
        return stack_collect(data, size);
    note_write(fd);
    return libc()->write(fd, data, size);
}
