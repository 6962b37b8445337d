/* provoker.c: the thread that a provocation has beside the steps. */
#include "probe/provoke/provocation.h"
#include "probe/roles/roles.h"

static int count(void)
{
    return provocation()->accompany != NULL;
}

static void provoke(UNUSED const struct worker *worker)
{
    gate_await(&gates.steps_begun, 1);
    provocation()->accompany();
}

const struct role provoker_role = {count, NULL, provoke};
