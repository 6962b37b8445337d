/* stand_in_context.c: what the real CUDA runtime needs of the stand-in driver besides: a device, a context,
 * and tables that have no header. That does for runtimes before 11.2. Later ones test that the driver is
 * NVIDIA's, and refuse this one. */
#include <stddef.h>

enum { SUCCESS = 0, NOT_FOUND = 400, NOT_SUPPORTED = 801, MAJOR_CAPABILITY = 75 };

enum { TABLE_LENGTH = 16 };
/* With which most tables begin. */
#define TABLE_SIZE ((void *)(TABLE_LENGTH * sizeof(void *)))

static char the_context, runtime_room[2][8192];
static _Thread_local void *current;
static void *runtime_state;

static int succeed(void)
{
    return SUCCESS;
}

int cuDeviceGetUuid(void) __attribute__((alias("succeed")));
int cuDevicePrimaryCtxRelease(void) __attribute__((alias("succeed")));
int cuCtxSynchronize(void) __attribute__((alias("succeed")));

int cuDeviceGet(int *device)
{
    *device = 0;
    return SUCCESS;
}

int cuCtxGetDevice(int *device) __attribute__((alias("cuDeviceGet")));

int cuDeviceGetAttribute(int *value, int attribute)
{
    *value = attribute == MAJOR_CAPABILITY ? 7 : 0;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **context)
{
    *context = &the_context;
    return SUCCESS;
}

int cuCtxGetCurrent(void **context)
{
    *context = current;
    return SUCCESS;
}

int cuCtxGetApiVersion(__attribute__((unused)) void *context, unsigned *version)
{
    *version = 3020;
    return SUCCESS;
}

int cuCtxSetCurrent(void *context)
{
    current = context;
    return SUCCESS;
}

static int lend_first_room(void **room, size_t *items)
{
    *room = runtime_room[0];
    *items = 1024;
    return SUCCESS;
}

static int lend_second_room(void **room, size_t *items)
{
    *room = runtime_room[1];
    *items = 14;
    return SUCCESS;
}

static int keep_state(__attribute__((unused)) void *context, __attribute__((unused)) void *key, void *state)
{
    __atomic_store_n(&runtime_state, state, __ATOMIC_RELEASE);
    return SUCCESS;
}

static int find_state(void **state)
{
    *state = __atomic_load_n(&runtime_state, __ATOMIC_ACQUIRE);
    return *state && current ? SUCCESS : NOT_FOUND;
}

/* The first byte of its UUID is enough to tell which. */
int cuGetExportTable(const void **found, const unsigned char *uuid)
{
    static const struct {
        unsigned char first_byte;
        void *functions[TABLE_LENGTH];
    } tables[] = {
        {0x6b, {TABLE_SIZE, [2] = cuDevicePrimaryCtxRetain}},
        {0xa0, {TABLE_SIZE, [2] = lend_first_room, [6] = lend_second_room}},
        {0x42, {TABLE_SIZE}},
        {0xc6, {keep_state, succeed, find_state}},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (tables[i].first_byte == uuid[0]) {
            *found = tables[i].functions;
            return SUCCESS;
        }
    }
    return NOT_SUPPORTED;
}
