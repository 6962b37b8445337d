#include "bisect/version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

static char *plain_form(const char *version)
{
    version += tolower((unsigned char)version[0]) == 'v';
    size_t numbers = strspn(version, "0123456789.!");
    numbers -= numbers && version[numbers - 1] == '.';
    size_t kept = numbers;
    while (kept > 2 && strncmp(version + kept - 2, ".0", 2) == 0)
        kept -= 2;
    return g_strdup_printf("%.*s%s", (int)kept, version, version + numbers);
}

bool version_matches(const char *version, const char *wanted)
{
    char *ours = plain_form(version), *theirs = plain_form(wanted);
    if (!strchr(theirs, '+'))
        ours[strcspn(ours, "+")] = '\0';
    bool same = strcasecmp(ours, theirs) == 0;
    free(theirs);
    free(ours);
    return same;
}

bool version_is_prerelease(const char *version)
{
    /* Of the letters in a, b, rc and dev, none is in "post". */
    return strcspn(version, "abcdABCD") < strcspn(version, "+");
}
