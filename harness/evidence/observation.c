#include "evidence/observation.h"

#include "finding/likeness.h"

void sighting_free(struct sighting *sighting)
{
    if (!sighting)
        return;
    object_free(sighting->finding);
    object_free(sighting->symptom);
    object_free(sighting->harmed_at);
    if (sighting->wrong) {
        case_outputs_free(&sighting->wrong->actual);
        tensor_free(&sighting->wrong->expected);
    }
    g_free(sighting->wrong);
    g_free(sighting);
}

static struct sighting *find(const struct sightings *list, const struct finding *finding,
                             enum likeness likeness)
{
    list_foreach (sighting, *list)
        if (finding_is_same(finding, sighting->finding, likeness))
            return sighting;
    return NULL;
}

struct sighting *sightings_add(struct sightings *list, struct sighting sighting)
{
    struct sighting *entry = g_new(struct sighting, 1);
    *entry = sighting;
    entry->harm = sighting.harm ? sighting.harm : sighting.finding->kind->harm;
    if (!find(list, sighting.finding, SAME_ID))
        return list_add(list, entry);
    sighting_free(entry);
    return NULL;
}

void observation_free(struct observation *observation)
{
    list_foreach (sighting, observation->sightings)
        sighting_free(sighting);
    g_free(observation->sightings.items);
    g_free(observation->sightings.blameless);
    g_free(observation->broken);
    trial_evidence_free(&observation->evidence);
    *observation = (struct observation){0};
}

struct sighting *observation_find(const struct observation *observation, const struct finding *finding)
{
    struct sighting *exact = find(&observation->sightings, finding, SAME_ID);
    return exact ? exact : find(&observation->sightings, finding, SAME_TRIAL);
}

struct sighting *observation_find_kind(const struct observation *observation, enum kind kind)
{
    list_foreach (sighting, observation->sightings)
        if (finding_is(sighting->finding, kind))
            return sighting;
    return NULL;
}
