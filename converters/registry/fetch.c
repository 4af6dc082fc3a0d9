/* The part of Confluent's API that a consumer needs.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fetch.h"

#include <millrace/clock.h>
#include <millrace/json.h>
#include <millrace/memory.h>

#include <stdio.h>
#include <stdlib.h>

#define NO_SUCH_SCHEMA 40403
#define DEEPEST_REFERENCE 100
#define MOST_DOCUMENTS 1000
#define LARGEST_BUNDLE_MIB 32
#define DOCUMENT_OVERHEAD 1024 /* bytes, roughly, besides its text */
#define REST_MS 30000
#define PATH_SIZE 96

/* One attempt at one endpoint. In here, BAD_RECORD stands for trouble with this id alone. */
struct walk {
    struct session *session;
    const struct caller *caller;
    struct order order;
    const char *label;
    struct bundle *bundle;
    json_t *listed; /* for each path, the set of names that it has gone by */
    size_t begun;
    bool denied;
    bool garbled; /* the attempt is to be made again, for text */
    struct millrace_error *error;
};

void
bundle_drop(struct bundle *bundle)
{
    if (bundle == NULL || atomic_fetch_sub(&bundle->holders, 1) > 1)
        return;
    millrace_memory_refund(bundle->entry.weight);
    json_decref(bundle->answers);
    free(bundle->documents);
    free(bundle);
}

static void
spell_path(const struct order *order, char path[PATH_SIZE])
{
    (void)snprintf(path, PATH_SIZE, "/schemas/%s/%s%s", order->id.is_guid ? "guids" : "ids",
                   schema_id_text(&order->id).text, order->serialized ? "?format=serialized" : "");
}

static bool
holds_schema(const struct web_reply *reply)
{
    return reply->status == 200 && json_is_string(json_object_get(reply->body, "schema"));
}

/* Apicurio 3 answers ?format=serialized with a descriptor's raw bytes, forced into a string. */
static bool
is_garbled(const struct web_reply *reply)
{
    const json_t *const schema = json_object_get(reply->body, "schema");
    const char *const text = json_string_value(schema);

    for (size_t i = 0; i < json_string_length(schema); i++) {
        if ((uint8_t)text[i] < ' ' && (text[i] < '\t' || text[i] > '\r'))
            return true;
    }
    return false;
}

static json_int_t
error_code(const struct web_reply *reply)
{
    return json_integer_value(json_object_get(reply->body, "error_code"));
}

/* `name` is that of a reference, or NULL for the schema itself. */
static enum millrace_status
refuse_reply(struct walk *walk, const char *name, const char *path, const struct web_reply *reply)
{
    const json_int_t code = error_code(reply);

    walk->denied = name == NULL && reply->status == 404 && code == NO_SUCH_SCHEMA;
    if (name != NULL && reply->status == 404)
        return millrace_fail(walk->error, MILLRACE_BAD_RECORD,
                             "schema %s refers to %s, which the registry at %s does not have (%s); "
                             "register it there",
                             schema_id_text(&walk->order.id).text,
                             millrace_text_excerpt(millrace_text_of(name)).text, walk->label, path);
    return millrace_fail(walk->error, MILLRACE_BAD_RECORD,
                         "%s answers %s with HTTP %ld, but with neither a schema nor \"no such "
                         "schema\" (error_code %lld); %s",
                         walk->label, path, reply->status, (long long)code,
                         walk->order.id.is_guid
                             ? "check the URL in registry, and that this registry has GUIDs"
                             : "check the URL in registry, its path too (Apicurio's is "
                               "/apis/ccompat/v7)");
}

/* The answer for a path, which the bundle keeps. Each is asked for once. */
static enum millrace_status
get(struct walk *walk, const char *name, const char *path, const json_t **answer)
{
    struct bundle *const bundle = walk->bundle;
    struct web_reply reply;

    *answer = json_object_get(bundle->answers, path);
    if (*answer != NULL)
        return MILLRACE_OK;

    enum millrace_status status =
        session_get(walk->session, walk->caller, bundle->endpoint, path, &reply, walk->error);
    walk->garbled = walk->order.serialized && is_garbled(&reply);
    if (status == MILLRACE_OK && (walk->garbled || !holds_schema(&reply)))
        status = refuse_reply(walk, name, path, &reply);
    if (status == MILLRACE_OK && json_object_set(bundle->answers, path, reply.body) != 0)
        status = millrace_fail_memory(walk->error);
    if (status == MILLRACE_OK) {
        const size_t weight =
            DOCUMENT_OVERHEAD + json_string_length(json_object_get(reply.body, "schema"));

        millrace_memory_charge(weight);
        bundle->entry.weight += weight;
        *answer = reply.body;
    }
    json_decref(reply.body);
    return status;
}

/* Notes that a document goes by a name. `is_new` is false if it did already, as in a cycle. */
static bool
note_name(struct walk *walk, const char *path, const char *name, bool *is_new)
{
    json_t *names = json_object_get(walk->listed, path);

    if (names == NULL) {
        names = json_object();
        if (json_object_set_new(walk->listed, path, names) != 0)
            return false;
    }
    *is_new = json_object_get(names, name) == NULL;
    return json_object_set_new(names, name, json_true()) == 0;
}

static enum millrace_status list_document(struct walk *walk, const char *name, const char *path,
                                          unsigned depth);

static enum millrace_status
follow(struct walk *walk, const json_t *reference, unsigned depth)
{
    const char *const name = json_string_value(json_object_get(reference, "name"));
    const char *const subject = json_string_value(json_object_get(reference, "subject"));
    const json_t *const version = json_object_get(reference, "version");
    struct millrace_buffer path = {0};
    enum millrace_status status = MILLRACE_OK;
    bool is_new = false;

    if (name == NULL || subject == NULL || !json_is_integer(version))
        return millrace_fail(walk->error, MILLRACE_BAD_RECORD,
                             "schema %s has a reference without a name, subject or version; mend "
                             "it in the registry at %s",
                             schema_id_text(&walk->order.id).text, walk->label);
    if (!millrace_buffer_append_string(&path, "/subjects/") ||
        !web_append_escaped(&path, subject) ||
        !millrace_buffer_printf(&path, "/versions/%lld?deleted=true%s",
                                (long long)json_integer_value(version),
                                walk->order.serialized ? "&format=serialized" : "") ||
        !note_name(walk, path.data, name, &is_new))
        status = millrace_fail_memory(walk->error);
    else if (is_new)
        status = list_document(walk, name, path.data, depth);
    millrace_buffer_release(&path);
    return status;
}

static enum millrace_status
append_document(struct walk *walk, const char *name, const json_t *answer)
{
    struct bundle *const bundle = walk->bundle;
    const json_t *const text = json_object_get(answer, "schema");
    struct registry_document *const documents =
        realloc(bundle->documents, (bundle->count + 1) * sizeof *documents);

    if (documents == NULL)
        return millrace_fail_memory(walk->error);
    bundle->documents = documents;
    documents[bundle->count++] = (struct registry_document){
        name != NULL ? name : "", {json_string_value(text), json_string_length(text)}};

    const char *const type = json_string_value(json_object_get(answer, "schemaType"));
    if (name == NULL)
        (void)snprintf(bundle->type, sizeof bundle->type, "%s", type != NULL ? type : "AVRO");
    return MILLRACE_OK;
}

static enum millrace_status
list_document(struct walk *walk, const char *name, const char *path, unsigned depth)
{
    const json_t *answer = NULL;

    if (depth > DEEPEST_REFERENCE || ++walk->begun > MOST_DOCUMENTS ||
        walk->bundle->entry.weight > (size_t)LARGEST_BUNDLE_MIB << 20)
        return millrace_fail(walk->error, MILLRACE_BAD_RECORD,
                             "the references of schema %s go more than %d deep, or come to more "
                             "than %d schemas or %d MiB; register it with fewer",
                             schema_id_text(&walk->order.id).text, DEEPEST_REFERENCE,
                             MOST_DOCUMENTS, LARGEST_BUNDLE_MIB);

    enum millrace_status status = get(walk, name, path, &answer);
    const json_t *const references = json_object_get(answer, "references");
    for (size_t i = 0; status == MILLRACE_OK && i < json_array_size(references); i++)
        status = follow(walk, json_array_get(references, i), depth + 1);
    return status == MILLRACE_OK ? append_document(walk, name, answer) : status;
}

static enum millrace_status
make_attempt(struct walk *walk, size_t endpoint, struct fetched *fetched)
{
    struct bundle *const bundle = calloc(1, sizeof *bundle);
    char path[PATH_SIZE];

    if (bundle == NULL)
        return millrace_fail_memory(walk->error);
    atomic_init(&bundle->holders, 1);
    bundle->endpoint = endpoint;
    bundle->answers = json_object();
    walk->bundle = bundle;
    walk->label = walk->session->endpoints.registries[endpoint].label;
    walk->listed = json_object();
    walk->begun = 0;
    spell_path(&walk->order, path);

    const enum millrace_status status = bundle->answers == NULL || walk->listed == NULL
                                            ? millrace_fail_memory(walk->error)
                                            : list_document(walk, NULL, path, 0);
    json_decref(walk->listed);
    if (status == MILLRACE_OK)
        fetched->bundle = bundle;
    else
        bundle_drop(bundle);
    return status;
}

static enum millrace_status
fetch_from(struct walk *walk, size_t endpoint, struct fetched *fetched)
{
    const enum millrace_status status = make_attempt(walk, endpoint, fetched);

    if (!walk->garbled)
        return status;
    walk->order.serialized = false;
    return make_attempt(walk, endpoint, fetched);
}

/* Of several failures, the one reported is the one that tells an operator most. */
static int
gravity(enum millrace_status status)
{
    switch (status) {
    case MILLRACE_OK:
        return 0;
    case MILLRACE_BAD_RECORD: /* an endpoint that is down may well have the schema */
        return 1;
    case MILLRACE_TRANSIENT:
        return 2;
    default:
        return 3;
    }
}

enum millrace_status
fetch_schema(struct session *session, const struct caller *caller, const struct order *order,
             struct fetched *fetched, struct millrace_error *error)
{
    const size_t count = session->endpoints.count;
    const size_t first = session->preferred;
    enum millrace_status gravest = MILLRACE_OK;

    *fetched = (struct fetched){0};
    for (size_t i = 0; i < count; i++) {
        const size_t endpoint = (first + i) % count;
        struct millrace_error trouble;
        struct walk walk = {
            .session = session, .caller = caller, .order = *order, .error = &trouble};

        /* A second opinion is not worth a timeout for every unknown id. */
        if (fetched->denied_by != 0 && millrace_steady_ms() < session->resting_until_ms[endpoint])
            continue;

        const enum millrace_status status = fetch_from(&walk, endpoint, fetched);
        if (status == MILLRACE_OK || (walk.denied && fetched->denied_by == 0))
            session->preferred = endpoint;
        if (status == MILLRACE_OK)
            return MILLRACE_OK;
        if (walk.denied) {
            fetched->denied_by |= 1U << endpoint;
            continue;
        }
        if (status == MILLRACE_FAILED || millrace_cancelled(caller->host)) {
            *error = trouble;
            return status == MILLRACE_FAILED ? status : MILLRACE_TRANSIENT;
        }
        /* An endpoint that has the schema, but not what it refers to, outweighs any denial. */
        if (status == MILLRACE_BAD_RECORD && walk.begun > 1) {
            *error = trouble;
            fetched->denied_by = 0;
            return MILLRACE_OK;
        }
        session->resting_until_ms[endpoint] = millrace_steady_ms() + REST_MS;
        if (gravity(status) > gravity(gravest)) {
            gravest = status;
            *error = trouble;
        }
    }
    return fetched->denied_by != 0 || gravest == MILLRACE_BAD_RECORD ? MILLRACE_OK : gravest;
}

enum millrace_status
fetch_knows(struct session *session, const struct caller *caller, size_t endpoint,
            const struct schema_id *id, bool *known, struct millrace_error *error)
{
    const struct order order = {.id = *id};
    struct web_reply reply;
    char path[PATH_SIZE];

    spell_path(&order, path);

    const enum millrace_status status = session_get(session, caller, endpoint, path, &reply, error);
    *known = status == MILLRACE_OK && holds_schema(&reply);
    json_decref(reply.body);
    return status;
}
