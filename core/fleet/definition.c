/* Counting the holders of configurations.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/definition.h"

#include "fleet/fingerprint.h"

#include <stdlib.h>

struct edition *
edition_new(struct config *config)
{
    struct edition *const edition = malloc(sizeof *edition);

    if (edition == NULL) {
        config_release(config);
        return NULL;
    }
    atomic_init(&edition->holders, 1);
    edition->config = *config;
    *config = (struct config){0};
    return edition;
}

struct edition *
edition_hold(struct edition *edition)
{
    atomic_fetch_add(&edition->holders, 1);
    return edition;
}

void
edition_release(struct edition *edition)
{
    if (edition == NULL || atomic_fetch_sub(&edition->holders, 1) > 1)
        return;
    config_release(&edition->config);
    free(edition);
}

const struct pipeline_config *
edition_find(const struct edition *edition, const char *name)
{
    for (size_t i = 0; i < edition->config.pipeline_count; i++) {
        if (strcmp(edition->config.pipelines[i].name, name) == 0)
            return &edition->config.pipelines[i];
    }
    return NULL;
}

static struct definition *
allocate(const char *name, json_t *posted)
{
    const size_t size = strlen(name) + 1;
    struct definition *const definition = calloc(1, sizeof *definition + size);

    if (definition == NULL)
        return NULL;
    atomic_init(&definition->holders, 1);
    memcpy(definition->name, name, size);
    /* Any thread may release it, and jansson's counting of references is not free of races. */
    definition->posted = json_deep_copy(posted);
    if (posted == NULL || definition->posted != NULL)
        return definition;
    free(definition);
    return NULL;
}

struct definition *
definition_new(struct edition *edition, size_t index, json_t *posted)
{
    const struct pipeline_config *const pipeline = &edition->config.pipelines[index];
    struct definition *const definition = allocate(pipeline->name, posted);

    if (definition == NULL)
        return NULL;
    definition->edition = edition_hold(edition);
    definition->pipeline = pipeline;
    definition->fingerprint = fingerprint_take(pipeline);
    return definition;
}

struct definition *
definition_new_invalid(const char *name, const char *problem, json_t *posted)
{
    struct definition *const definition = allocate(name, posted);

    if (definition == NULL)
        return NULL;
    definition->problem = strdup(problem);
    if (definition->problem != NULL)
        return definition;
    definition_release(definition);
    return NULL;
}

struct definition *
definition_hold(struct definition *definition)
{
    atomic_fetch_add(&definition->holders, 1);
    return definition;
}

void
definition_release(struct definition *definition)
{
    if (definition == NULL || atomic_fetch_sub(&definition->holders, 1) > 1)
        return;
    edition_release(definition->edition);
    json_decref(definition->posted);
    free(definition->problem);
    free(definition);
}

size_t
definition_workers(const struct definition *definition)
{
    return definition->pipeline != NULL ? (size_t)definition->pipeline->workers : 1;
}
