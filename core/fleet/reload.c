/* Reading the files again. The whole new roster is drawn up and judged before any of it applies.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/roster_state.h"
#include "log/log.h"

#include <stdio.h>

struct draft {
    struct census present;
    struct edition *edition;
    struct connect_worker *worker;
    struct definition **definitions;
    size_t count;
};

static enum millrace_status
read_files(const struct roster *roster, struct draft *draft, struct millrace_error *error)
{
    struct config config;

    if (!roster->setup.load(roster->setup.context, complaints_into(error), &config))
        return MILLRACE_INVALID;
    draft->edition = edition_new(&config);
    if (draft->edition == NULL)
        return millrace_fail_memory(error);
    if (roster->worker == NULL)
        return MILLRACE_OK;
    draft->worker = connect_worker_load(roster->setup.options.worker_path, complaints_into(error));
    return draft->worker != NULL ? MILLRACE_OK : MILLRACE_INVALID;
}

/* The worker's defaults, or a secret, may have changed under it. If it no longer holds together,
 * that is no reason to refuse the operator's files. */
static struct definition *
renew_posted(const struct draft *draft, struct definition *present)
{
    struct millrace_error problem = {0};
    struct definition *const fresh =
        translate_posted(draft->worker, present->posted, complaints_into(&problem));

    if (fresh != NULL)
        return fresh;
    log_write(MILLRACE_WARNING, present->name,
              "this connector stays as it was, but would fail in a new process");
    return definition_hold(present);
}

static enum millrace_status
draw_up(struct draft *draft, struct millrace_error *error)
{
    const struct config *const config = &draft->edition->config;
    struct census *const present = &draft->present;

    draft->definitions = millrace_arena_array(
        &present->arena, config->pipeline_count + present->count, sizeof(struct definition *));
    if (draft->definitions == NULL)
        return millrace_fail_memory(error);
    for (; draft->count < config->pipeline_count; draft->count++) {
        draft->definitions[draft->count] = definition_new(draft->edition, draft->count, NULL);
        if (draft->definitions[draft->count] == NULL)
            return millrace_fail_memory(error);
    }
    for (size_t i = 0; i < present->count; i++) {
        struct definition *const definition = present->entries[i].definition;
        const struct pipeline_config *const namesake =
            edition_find(draft->edition, definition->name);

        if (definition->posted == NULL)
            continue;
        if (namesake != NULL)
            return millrace_fail(error, MILLRACE_INVALID,
                                 "%s: \"%s\" is the name of a connector that was created through "
                                 "the REST API; delete that first, or choose another name",
                                 namesake->path, definition->name);
        draft->definitions[draft->count++] = renew_posted(draft, definition);
    }
    for (size_t i = config->pipeline_count; i < draft->count; i++) {
        if (check_apart(draft->definitions[i], draft->definitions, draft->count, error) !=
            MILLRACE_OK)
            return MILLRACE_INVALID;
    }
    return check_room(config->memory, draft->definitions, draft->count, error);
}

/* What comes of the definition, or NULL for nothing. */
static const char *
consequence(const struct census *present, const struct definition *definition)
{
    for (size_t i = 0; i < present->count; i++) {
        const struct entry *const entry = &present->entries[i];

        if (strcmp(entry->definition->name, definition->name) != 0)
            continue;
        if (entry->definition->fingerprint != definition->fingerprint)
            return entry->target == TARGET_STOPPED ? "changed, and stays stopped"
                                                   : "changed, so restarting";
        return entry->status.state == PIPELINE_FAILED ? "had failed, so restarting" : NULL;
    }
    return "added";
}

static void
apply(const struct roster *roster, const struct draft *draft)
{
    size_t unchanged = 0;

    fleet_set_memory(roster->fleet, draft->edition->config.memory);
    for (size_t i = 0; i < draft->present.count; i++) {
        const struct definition *const definition = draft->present.entries[i].definition;

        if (definition->posted == NULL && edition_find(draft->edition, definition->name) == NULL) {
            log_write(MILLRACE_INFO, definition->name, "removed, so stopping");
            fleet_remove(roster->fleet, definition->name);
        }
    }
    for (size_t i = 0; i < draft->count; i++) {
        struct definition *const definition = draft->definitions[i];
        const char *const news = consequence(&draft->present, definition);

        if (!fleet_put(roster->fleet, definition, TARGET_RUNNING))
            log_write(MILLRACE_ERROR, definition->name, "cannot be added: out of memory");
        else if (news != NULL)
            log_write(MILLRACE_INFO, definition->name, "%s", news);
        unchanged += news == NULL ? 1 : 0;
    }
    log_write(MILLRACE_INFO, NULL, "reloaded; %zu of %zu pipelines go on unchanged", unchanged,
              draft->count);
}

static bool
differ(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a != b : strcmp(a, b) != 0;
}

static void
warn_of_fixed_settings(const struct config *in_use, const struct config *config)
{
    if (differ(in_use->listen.host, config->listen.host) ||
        differ(in_use->listen.port, config->listen.port))
        log_write(MILLRACE_WARNING, NULL, "listen has changed, which takes a new process");
    if (differ(in_use->rest.state_directory, config->rest.state_directory))
        log_write(MILLRACE_WARNING, NULL,
                  "rest.state_directory has changed, which takes a new process");
}

/* Leaves the draft with what it replaces. */
static void
adopt(struct roster *roster, struct draft *draft)
{
    struct edition *const former_edition = roster->edition;
    struct connect_worker *const former_worker = roster->worker;

    (void)pthread_mutex_lock(&roster->facts_lock);
    roster->edition = draft->edition;
    roster->refusal[0] = '\0';
    (void)pthread_mutex_unlock(&roster->facts_lock);
    roster->worker = draft->worker;

    warn_of_fixed_settings(&roster->first->config, &roster->edition->config);
    apply(roster, draft);
    draft->edition = former_edition;
    draft->worker = former_worker;
}

static void
refuse(struct roster *roster, const struct millrace_error *error)
{
    const char *const reason = error->message[0] != '\0' ? error->message : "see the log";

    (void)pthread_mutex_lock(&roster->facts_lock);
    (void)snprintf(roster->refusal, sizeof roster->refusal, "%s", reason);
    (void)pthread_mutex_unlock(&roster->facts_lock);
    log_write(MILLRACE_ERROR, NULL, "not reloaded, so the pipelines go on as they were: %s",
              reason);
}

void
roster_reload(struct roster *roster)
{
    struct millrace_error error = {0};
    struct draft draft = {0};
    enum millrace_status status = census_take(roster->fleet, NULL, &draft.present)
                                      ? read_files(roster, &draft, &error)
                                      : millrace_fail_memory(&error);

    if (status == MILLRACE_OK)
        status = draw_up(&draft, &error);
    if (status == MILLRACE_OK)
        adopt(roster, &draft);
    else
        refuse(roster, &error);

    for (size_t i = 0; i < draft.count; i++)
        definition_release(draft.definitions[i]);
    connect_worker_free(draft.worker);
    edition_release(draft.edition);
    census_release(&draft.present);
}
