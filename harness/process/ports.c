#include "process/ports.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

#include "process/proc.h"
#include "util/files.h"

enum { STATE_LISTENS = 0xa };

/* By the name that /proc gives each one's descriptor. The kernel lists those that listen first. */
static void add_listeners(GHashTable *ports, const char *table)
{
    FILE *file = fopen(table, "re");
    char line[512];
    for (bool is_heading = true; file && fgets(line, sizeof line, file); is_heading = false) {
        g_auto(GStrv) fields = g_regex_split_simple(" +", g_strstrip(line), 0, 0);
        if (is_heading || g_strv_length(fields) < 10 || !strchr(fields[1], ':'))
            continue;
        if (strtol(fields[3], NULL, 16) != STATE_LISTENS)
            break;
        g_hash_table_insert(ports, g_strdup_printf("socket:[%s]", fields[9]),
                            GINT_TO_POINTER(strtol(strchr(fields[1], ':') + 1, NULL, 16)));
    }
    if (file)
        fclose(file);
}

static int find_in_tree(GHashTable *ports, int pid, int wanted)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        g_autofree char *path = path_join(folder, name), *target = g_file_read_link(path, NULL);
        int port = target ? GPOINTER_TO_INT(g_hash_table_lookup(ports, target)) : 0;
        if (port && (!wanted || port == wanted))
            return port;
    }
    AUTO(numbers) children = proc_children(pid);
    int port = 0;
    for (size_t i = 0; i < children.count && !port; i++)
        port = find_in_tree(ports, (int)children.items[i], wanted);
    return port;
}

int ports_find(int ancestor, int wanted)
{
    g_autoptr(GHashTable) ports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_listeners(ports, "/proc/net/tcp");
    add_listeners(ports, "/proc/net/tcp6");
    AUTO(numbers) children = g_hash_table_size(ports) ? proc_children(ancestor) : (struct numbers){0};
    int port = 0;
    for (size_t i = 0; i < children.count && !port; i++)
        port = find_in_tree(ports, (int)children.items[i], wanted);
    return port;
}

static void begin_to_connect(struct knock *knock, const struct ready *url)
{
    /* No name is looked up, and localhost is each of its two addresses in turn. */
    bool is_named = g_ascii_isalpha(url->host[0]);
    const char *host = url->host[0] == '[' || (is_named && knock->tries++ % 2) ? "::1"
                       : is_named                                              ? "127.0.0.1"
                                                                               : url->host;
    g_autofree char *port = g_strdup_printf("%d", url->port);
    struct addrinfo *address,
        numeric = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(host, port, &numeric, &address) != 0)
        return;
    knock->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    knock->is_open = knock->socket >= 0;
    if (knock->is_open && connect(knock->socket, address->ai_addr, address->ai_addrlen) != 0 &&
        errno != EINPROGRESS)
        knock_free(knock);
    freeaddrinfo(address);
}

bool knock_advance(struct knock *knock, const struct ready *url)
{
    if (!knock->is_open)
        begin_to_connect(knock, url);
    if (knock->is_open && !knock->has_asked) {
        g_autofree char *request = g_strdup_printf(
            "GET %s HTTP/1.1\r\nHost: %s:%d\r\nConnection: close\r\n\r\n", url->path, url->host, url->port);
        knock->has_asked = send(knock->socket, request, strlen(request), MSG_NOSIGNAL) > 0;
        if (!knock->has_asked && errno != EAGAIN)
            knock_free(knock);
    }
    /* It is read to its end, or the server would meet a broken pipe. */
    for (char chunk[16384]; knock->has_asked;) {
        ssize_t got = recv(knock->socket, chunk, sizeof chunk, 0);
        if (got < 0 && errno == EAGAIN)
            break;
        size_t used = strlen(knock->start);
        if (got > 0) {
            memcpy(knock->start + used, chunk, MIN((size_t)got, sizeof knock->start - 1 - used));
            continue;
        }
        const char *code = g_str_has_prefix(knock->start, "HTTP/") ? strchr(knock->start, ' ') : NULL;
        knock->status = code ? (int)strtol(code, NULL, 10) : 0;
        knock_free(knock);
    }
    return knock->status >= 200 && knock->status < 400;
}

void knock_free(struct knock *knock)
{
    if (knock->is_open)
        close(knock->socket);
    *knock = (struct knock){.tries = knock->tries, .status = knock->status};
}
