#include "scenario/ready.h"

enum { HTTP_PORT = 80 };

void ready_free(struct ready *ready)
{
    g_free(ready->host);
    g_free(ready->path);
    g_free(ready->line);
}

static bool is_this_machine(const char *host)
{
    return g_regex_match_simple("^(localhost|127(\\.\\d{1,3}){3}|0\\.0\\.0\\.0|\\[::1?\\]|)$", host,
                                G_REGEX_CASELESS, 0);
}

static bool read_port(const char *digits, struct ready *ready, struct error *err)
{
    guint64 port = HTTP_PORT;
    if (*digits && !g_ascii_string_to_unsigned(digits, 10, 1, UINT16_MAX, &port, NULL))
        return error_set(err, "has the port %.20s; a port is from 1 to 65535", digits);
    ready->port = (int)port;
    return true;
}

static bool read_url(const char *url, struct ready *ready, struct error *err)
{
    if (g_ascii_strncasecmp(url, "https", strlen("https")) == 0)
        return error_set(err, "can't be an https URL; give its port, or a line of the output");
    g_auto(GStrv) parts = g_regex_split_simple("^http://(\\[[^]]*\\]|[^:/?#]+)(?::(\\d+))?([/?][!-~]*)?$",
                                               url, G_REGEX_CASELESS, 0);
    guint count = g_strv_length(parts);
    if (count < 2)
        return error_set(err, "is no URL such as http://127.0.0.1:8000/health");
    if (!is_this_machine(parts[1]))
        return error_set(err, "names the host %.80s; it must be this machine, as localhost or 127.0.0.1",
                         parts[1]);
    const char *path = count > 3 ? parts[3] : "";
    ready->host = g_strdup(parts[1]);
    ready->path = g_strdup_printf("%s%.*s", *path == '/' ? "" : "/", (int)strcspn(path, "#"), path);
    return read_port(count > 2 ? parts[2] : "", ready, err);
}

bool ready_parse(const char *text, struct ready *ready, struct error *err)
{
    *ready = (struct ready){0};
    if (!text)
        return true;
    g_autofree char *bare = g_strstrip(g_strdup(text));
    if (!*bare || strchr(bare, '\n'))
        return error_set(err, "takes a port, a URL, or words from one line of the output");
    if (g_regex_match_simple("^https?://", bare, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return g_utf8_validate(bare, -1, NULL) ? read_url(bare, ready, err) : error_set(err, "is no URL");
    const char *colon = strrchr(bare, ':'), *digits = colon ? colon + 1 : bare;
    g_autofree char *host = g_strndup(bare, colon ? (size_t)(colon - bare) : 0);
    if (*digits && !digits[strspn(digits, "0123456789")] && g_str_is_ascii(host) && is_this_machine(host))
        return read_port(digits, ready, err);
    ready->line = g_steal_pointer(&bare);
    return true;
}
