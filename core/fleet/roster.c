/* Starting from the files and the state directory, and the changes that the REST API asks for.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/overlap.h"
#include "fleet/roster_state.h"
#include "fleet/share.h"
#include "log/log.h"

#include <stdlib.h>

#define MOST_PIPELINES 1000

static const char posted_source[] = "(posted)";

static void
note_problem(void *context, const char *problem)
{
    struct millrace_error *const error = context;

    log_write(MILLRACE_ERROR, NULL, "%s", problem);
    if (error->message[0] == '\0')
        (void)millrace_fail(error, MILLRACE_INVALID, "%s", problem);
}

struct complaints
complaints_into(struct millrace_error *error)
{
    return (struct complaints){.receive = note_problem, .context = error};
}

static struct definition *
complain_of_shortage(struct complaints complaints)
{
    static const char problem[] = "out of memory; allow the process more";

    if (complaints.receive_by_key != NULL)
        complaints.receive_by_key(complaints.context, NULL, problem);
    else
        complaints.receive(complaints.context, problem);
    return NULL;
}

struct definition *
translate_posted(const struct connect_worker *worker, json_t *settings,
                 struct complaints complaints)
{
    struct millrace_pair *const pairs = calloc(json_object_size(settings) + 1, sizeof *pairs);
    struct config config;
    size_t count = 0;

    if (pairs == NULL)
        return complain_of_shortage(complaints);
    for (void *at = json_object_iter(settings); at != NULL;
         at = json_object_iter_next(settings, at))
        pairs[count++] = (struct millrace_pair){json_object_iter_key(at),
                                                json_string_value(json_object_iter_value(at))};

    const bool loaded = connect_load_posted(
        worker, posted_source, (struct millrace_pairs){pairs, count}, complaints, &config);
    free(pairs);
    if (!loaded)
        return NULL;

    struct edition *const edition = edition_new(&config);
    struct definition *const definition =
        edition != NULL ? definition_new(edition, 0, settings) : NULL;
    edition_release(edition);
    return definition != NULL ? definition : complain_of_shortage(complaints);
}

struct definition *
roster_translate(const struct roster *roster, json_t *settings, struct complaints complaints)
{
    return translate_posted(roster->worker, settings, complaints);
}

/* The files' pipelines have been compared with each other as they were loaded. */
enum millrace_status
check_apart(const struct definition *posted, struct definition *const *others, size_t count,
            struct millrace_error *error)
{
    for (size_t i = 0; posted->pipeline != NULL && i < count; i++) {
        if (others[i] != posted && others[i]->pipeline != NULL &&
            pipelines_overlap(posted->pipeline, others[i]->pipeline))
            return millrace_fail(error, MILLRACE_INVALID,
                                 "%s and %s read a topic in the same group, so each would get only "
                                 "a part of it; give each its own group",
                                 posted->name, others[i]->name);
    }
    return MILLRACE_OK;
}

enum millrace_status
check_room(int64_t memory, struct definition *const *definitions, size_t count,
           struct millrace_error *error)
{
    if (count > MOST_PIPELINES)
        return millrace_fail(error, MILLRACE_INVALID,
                             "there would be more than %d pipelines; spread them over several "
                             "processes",
                             MOST_PIPELINES);

    struct claim *const claims = calloc(count + 1, sizeof *claims);
    size_t claimed = 0;
    if (claims == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (definitions[i]->pipeline != NULL)
            claims[claimed++].pipeline = definitions[i]->pipeline;
    }

    const enum millrace_status status = share_memory(memory, claims, claimed, error);
    free(claims);
    return status;
}

/* For the fleet as it is, with `newcomer` in place of its namesake, unless that is NULL. */
static enum millrace_status
check_room_with(const struct roster *roster, struct definition *newcomer,
                struct millrace_error *error)
{
    struct census census;
    const bool taken = census_take(roster->fleet, NULL, &census);
    struct definition **const all =
        millrace_arena_array(&census.arena, census.count + 1, sizeof(struct definition *));
    size_t count = 0;

    if (!taken || all == NULL) {
        census_release(&census);
        return millrace_fail_memory(error);
    }
    if (newcomer != NULL)
        all[count++] = newcomer;
    for (size_t i = 0; i < census.count; i++) {
        if (newcomer == NULL || strcmp(census.entries[i].definition->name, newcomer->name) != 0)
            all[count++] = census.entries[i].definition;
    }

    enum millrace_status status = check_room(census.memory, all, count, error);
    for (size_t i = 0; status == MILLRACE_OK && i < count; i++) {
        if (all[i]->posted != NULL && (newcomer == NULL || all[i] == newcomer))
            status = check_apart(all[i], all, count, error);
    }
    census_release(&census);
    return status;
}

/* Takes the definition, which is NULL if memory has run out. */
static enum millrace_status
enrol(const struct roster *roster, struct definition *definition, enum target target,
      struct millrace_error *error)
{
    const bool put = definition != NULL && fleet_put(roster->fleet, definition, target);

    definition_release(definition);
    return put ? MILLRACE_OK : millrace_fail_memory(error);
}

/* One that is no longer valid is there all the same, as failed, for the API to mend or delete. */
static enum millrace_status
restore(const struct roster *roster, const char *name, const json_t *kept,
        struct millrace_error *error)
{
    json_t *const settings = json_object_get(kept, "config");
    const struct pipeline_config *const namesake = edition_find(roster->edition, name);
    struct millrace_error problem = {0};
    enum target target = TARGET_RUNNING;

    if (namesake != NULL) {
        log_write(MILLRACE_WARNING, name,
                  "%s defines this pipeline, so the connector of that name in %s is not used",
                  namesake->path, roster->store.path);
        return MILLRACE_OK;
    }
    (void)target_parse(json_string_value(json_object_get(kept, "state")), &target);

    struct definition *const valid = roster_translate(roster, settings, complaints_into(&problem));
    return enrol(roster,
                 valid != NULL ? valid : definition_new_invalid(name, problem.message, settings),
                 target, error);
}

static enum millrace_status
restore_all(struct roster *roster, struct millrace_error *error)
{
    const struct config *const config = &roster->edition->config;

    error->message[0] = '\0';
    roster->worker = connect_worker_load(roster->setup.options.worker_path, complaints_into(error));
    if (roster->worker == NULL)
        return MILLRACE_INVALID;

    enum millrace_status status =
        store_open(&roster->store, config->rest.state_directory, config->listen.port, error);
    json_t *const connectors = roster->store.connectors;
    if (json_object_size(connectors) > 0)
        log_write(MILLRACE_INFO, NULL, "restoring the connectors in %s", roster->store.path);
    for (void *at = json_object_iter(connectors); status == MILLRACE_OK && at != NULL;
         at = json_object_iter_next(connectors, at))
        status = restore(roster, json_object_iter_key(at), json_object_iter_value(at), error);
    return status;
}

enum millrace_status
roster_open(struct roster_setup setup, struct edition *edition, struct roster **result,
            struct millrace_error *error)
{
    struct roster *const roster = malloc(sizeof *roster);
    enum millrace_status status = MILLRACE_OK;

    *result = roster;
    if (roster == NULL)
        return millrace_fail_memory(error);
    *roster = (struct roster){
        .setup = setup,
        .fleet = fleet_new(setup.options),
        .first = edition_hold(edition),
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .store.directory = -1,
        .facts_lock = PTHREAD_MUTEX_INITIALIZER,
        .edition = edition_hold(edition),
    };
    if (roster->fleet == NULL)
        return millrace_fail_memory(error);

    fleet_set_memory(roster->fleet, edition->config.memory);
    for (size_t i = 0; status == MILLRACE_OK && i < edition->config.pipeline_count; i++)
        status = enrol(roster, definition_new(edition, i, NULL), TARGET_RUNNING, error);
    if (status == MILLRACE_OK && setup.url != NULL && !setup.options.until_end)
        status = restore_all(roster, error);
    return status == MILLRACE_OK ? check_room_with(roster, NULL, error) : status;
}

void
roster_free(struct roster *roster)
{
    if (roster == NULL)
        return;
    fleet_free(roster->fleet);
    store_close(&roster->store);
    connect_worker_free(roster->worker);
    edition_release(roster->edition);
    edition_release(roster->first);
    (void)pthread_mutex_destroy(&roster->turn);
    (void)pthread_mutex_destroy(&roster->facts_lock);
    free(roster);
}

struct fleet *
roster_fleet(const struct roster *roster)
{
    return roster->fleet;
}

void
roster_facts(struct roster *roster, struct roster_facts *facts)
{
    (void)pthread_mutex_lock(&roster->facts_lock);
    facts->edition = edition_hold(roster->edition);
    facts->worker = roster->setup.options.worker_path;
    facts->url = roster->setup.url;
    memcpy(facts->refusal, roster->refusal, sizeof facts->refusal);
    (void)pthread_mutex_unlock(&roster->facts_lock);
}

void
roster_take_turn(struct roster *roster)
{
    (void)pthread_mutex_lock(&roster->turn);
}

bool
roster_try_turn(struct roster *roster)
{
    return pthread_mutex_trylock(&roster->turn) == 0;
}

void
roster_end_turn(struct roster *roster)
{
    (void)pthread_mutex_unlock(&roster->turn);
}

enum millrace_status
roster_post(struct roster *roster, struct definition *definition, enum target target,
            struct millrace_error *error)
{
    enum millrace_status status = check_room_with(roster, definition, error);

    if (status == MILLRACE_OK)
        status = store_write(&roster->store, definition->name, definition->posted, target, error);
    if (status != MILLRACE_OK)
        return status;
    log_write(MILLRACE_INFO, definition->name, "configured through the REST API, and kept in %s",
              roster->store.path);
    return enrol(roster, definition_hold(definition), target, error);
}

enum millrace_status
roster_aim(struct roster *roster, const struct definition *definition, enum target target,
           struct millrace_error *error)
{
    if (definition->posted != NULL && store_write(&roster->store, definition->name,
                                                  definition->posted, target, error) != MILLRACE_OK)
        return MILLRACE_FAILED;
    log_write(MILLRACE_INFO, definition->name, "set to %s through the REST API",
              target_names[target]);
    fleet_aim(roster->fleet, definition->name, target);
    return MILLRACE_OK;
}

void
roster_restart(struct roster *roster, struct definition *definition)
{
    struct millrace_error error = {0};
    struct definition *const fresh =
        definition->posted != NULL
            ? roster_translate(roster, definition->posted, complaints_into(&error))
            : NULL;
    const bool fits = fresh != NULL && check_room_with(roster, fresh, &error) == MILLRACE_OK;

    log_write(MILLRACE_INFO, definition->name, "restarted through the REST API");
    if (fresh != NULL && !fits)
        log_write(MILLRACE_ERROR, definition->name, "%s", error.message);
    fleet_restart(roster->fleet, fits ? fresh : definition);
    definition_release(fresh);
}

enum millrace_status
roster_delete(struct roster *roster, const char *name, struct millrace_error *error)
{
    if (store_write(&roster->store, name, NULL, TARGET_STOPPED, error) != MILLRACE_OK)
        return MILLRACE_FAILED;
    log_write(MILLRACE_INFO, name, "deleted through the REST API");
    fleet_remove(roster->fleet, name);
    return MILLRACE_OK;
}
