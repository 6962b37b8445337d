#include "probe/entry/descriptors.h"

#include <dirent.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "probe/features/driver.h"

/* The kernel's numbers for /dev/null with its like, and for terminals. */
enum { MEMORY_DEVICES = 1, TERMINAL_DEVICES = 5 };

static struct position {
    int descriptor;
    off_t offset;
} * positions;
static size_t position_count;

static bool is_device(int descriptor, const struct stat *status)
{
    return S_ISCHR(status->st_mode) && major(status->st_rdev) != MEMORY_DEVICES &&
           major(status->st_rdev) != TERMINAL_DEVICES && !isatty(descriptor);
}

/* One that has an address and no peer is waiting for clients. */
static bool holds_address(int descriptor)
{
    struct sockaddr_in6 address = {0};
    socklen_t size = sizeof address;
    if (getpeername(descriptor, (struct sockaddr *)&address, &size) == 0 ||
        getsockname(descriptor, (struct sockaddr *)&address, &size) != 0)
        return false;
    return address.sin6_family == AF_UNIX ? size > sizeof address.sin6_family : address.sin6_port != 0;
}

static bool is_locked(int descriptor)
{
    char path[64], text[512];
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", descriptor);
    return strstr(libc_read_text(path, text, sizeof text), "\nlock:") != NULL;
}

static void note_position(int descriptor)
{
    struct position *more = realloc(positions, (position_count + 1) * sizeof *positions);
    if (!more)
        probe_exit(1);
    positions = more;
    positions[position_count++] = (struct position){descriptor, lseek(descriptor, 0, SEEK_CUR)};
}

struct holdings descriptors_survey(void)
{
    struct holdings holdings = {.device = driver_has_started()};
    position_count = 0;
    DIR *all = opendir("/proc/self/fd");
    for (struct dirent *entry; all && (entry = readdir(all));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        struct stat status;
        if (descriptor <= STDERR_FILENO || descriptor == dirfd(all) || fstat(descriptor, &status) != 0)
            continue;
        holdings.device |= is_device(descriptor, &status);
        holdings.exclusive |=
            holdings.device || (S_ISSOCK(status.st_mode) ? holds_address(descriptor) : is_locked(descriptor));
        if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
            note_position(descriptor);
    }
    if (all)
        closedir(all);
    return holdings;
}

void descriptors_rewind(void)
{
    for (size_t i = 0; i < position_count; i++)
        lseek(positions[i].descriptor, positions[i].offset, SEEK_SET);
}
