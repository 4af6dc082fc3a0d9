/* One converter instance's compiled schemas. They are its own, so finding one takes no lock: the
 * record thread stays out while `resolve` adds or evicts.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inquiry.h"

#include <millrace/json.h>

#include <stdio.h>
#include <stdlib.h>

#define RECENT_COUNT 8
/* A compiled schema weighs as much as its text, but so much at least that 1,024 fill the cache. */
#define COMPILED_LIMIT ((size_t)16 << 20)
#define LEAST_WEIGHT (COMPILED_LIMIT / 1024)

struct compiled {
    struct cache_entry entry;
    const struct registry_format *format;
    void *object;
    void *bound;
    uint64_t generation; /* in which it was bound; zero if never */
    enum millrace_status status;
    struct millrace_error *error; /* why there is no object; NULL if the status is OK */
    char label[sizeof "schema " + MILLRACE_UUID_TEXT_LENGTH];
};

struct registry_client {
    const struct registry_format *format;
    void *context;
    struct millrace_workspace *workspace;
    enum registry_framing framing;
    struct compiled *recent[RECENT_COUNT]; /* filled from the front */
    size_t next_recent;

    struct inquiry inquiry; /* about the last message whose schema was lacking */
    bool lacking;           /* that was also the last message of all */
    /* What `resolve` left for the next offer of that message; OK if nothing. */
    enum millrace_status verdict;
    struct millrace_error reason;

    uint32_t indexes[WIRE_MOST_INDEXES];
    struct cache cache;
};

static const struct {
    const char *spelling;
    const char *name;
    const char *converter;
} types[] = {
    [REGISTRY_AVRO] = {"AVRO", "Avro", "avro"},
    [REGISTRY_PROTOBUF] = {"PROTOBUF", "Protobuf", "protobuf"},
    [REGISTRY_JSON_SCHEMA] = {"JSON", "JSON Schema", "json-schema"},
};

static void
release_compiled(struct cache_entry *entry)
{
    struct compiled *const compiled = (struct compiled *)entry;

    if (compiled->status == MILLRACE_OK)
        compiled->format->release(compiled->object);
    free(compiled->error);
    free(compiled);
}

enum millrace_status
registry_open(const struct registry_options *options, const struct registry_format *format,
              void *context, const struct millrace_host *host, struct registry_client **client,
              struct millrace_error *error)
{
    *client = NULL;

    struct registry_client *const made = calloc(1, sizeof *made);
    if (made == NULL)
        return millrace_fail_memory(error);
    made->format = format;
    made->context = context;
    made->workspace = host->workspace;
    made->framing = (enum registry_framing)options->framing;
    if (!options->web.verify)
        web_warn_unverified(host, "registry_tls_verify");
    made->inquiry.caller = (struct caller){options, host};
    made->inquiry.serialized = format->serialized;
    cache_init(&made->cache, COMPILED_LIMIT, release_compiled);

    const enum millrace_status status =
        standing_join(&made->inquiry.caller, &made->inquiry.standing, error);
    if (status == MILLRACE_OK)
        *client = made;
    else
        free(made);
    return status;
}

void
registry_close(struct registry_client *client)
{
    if (client == NULL)
        return;
    cache_clear(&client->cache);
    standing_leave(client->inquiry.standing);
    free(client);
}

const struct inquiry *
registry_inquiry(const struct registry_client *client)
{
    return &client->inquiry;
}

static struct compiled *
find_compiled(struct registry_client *client, const struct schema_id *id)
{
    for (size_t i = 0; i < RECENT_COUNT && client->recent[i] != NULL; i++) {
        if (schema_id_equal(&client->recent[i]->entry.key.id, id))
            return client->recent[i];
    }

    const struct cache_key key = {.id = *id};
    struct compiled *const compiled = (struct compiled *)cache_find(&client->cache, &key);
    if (compiled != NULL)
        client->recent[client->next_recent++ % RECENT_COUNT] = compiled;
    return compiled;
}

static enum millrace_status
lack(struct registry_client *client, const struct schema_id *id,
     const struct millrace_message *message, struct millrace_error *error)
{
    const struct millrace_origin *const origin = &message->origin;
    const struct millrace_text topic = millrace_text_of(origin->topic != NULL ? origin->topic : "");
    const uint64_t place = millrace_text_hash(topic, (uint64_t)origin->partition);
    struct sighting *const last = &client->inquiry.sighting;
    const bool offered_again = last->key.scope == place && last->offset == origin->offset &&
                               schema_id_equal(&last->key.id, id);
    const enum millrace_status verdict = offered_again ? client->verdict : MILLRACE_OK;

    *last = (struct sighting){{place, *id}, origin->offset, message->timestamp_ms};
    client->lacking = true;
    client->verdict = MILLRACE_OK;
    if (verdict == MILLRACE_OK)
        return inquiry_recall(&client->inquiry, error);
    *error = client->reason;
    return verdict;
}

static enum millrace_status
make_ready(struct registry_client *client, struct compiled *compiled, struct millrace_error *error)
{
    enum millrace_status status = compiled->status;

    if (status != MILLRACE_OK)
        *error = *compiled->error;
    else if (client->format->bind != NULL)
        status = client->format->bind(client->context, compiled->object, &compiled->bound, error);
    if (status == MILLRACE_OK)
        compiled->generation = client->workspace->generation;
    return status;
}

/* Looking for a header costs an allocation in librdkafka, even where there is none. Only a bare
 * Avro datum can begin like a prefix: in JSON and Protobuf those two bytes cannot come first. */
static enum registry_framing
framing_for(const struct registry_client *client, struct millrace_text bytes)
{
    const enum registry_framing framing = client->framing;

    if (framing == REGISTRY_FRAMING_AUTO && client->format->type != REGISTRY_AVRO &&
        wire_begins_with_magic(bytes))
        return REGISTRY_FRAMING_PREFIX;
    return framing;
}

enum millrace_status
registry_find(struct registry_client *client, const struct millrace_payload *payload,
              struct registry_match *match, struct millrace_error *error)
{
    struct frame frame;
    enum millrace_status status = wire_split(payload, framing_for(client, payload->bytes),
                                             &client->workspace->scratch, &frame, error);

    client->lacking = false;
    if (status != MILLRACE_OK)
        return status;

    struct compiled *const compiled = find_compiled(client, &frame.id);
    if (compiled == NULL)
        return lack(client, &frame.id, payload->message, error);
    if (compiled->generation != client->workspace->generation)
        status = make_ready(client, compiled, error);

    match->index_count = 0;
    if (status == MILLRACE_OK && client->format->type == REGISTRY_PROTOBUF)
        status = wire_take_indexes(&frame, client->indexes, &match->index_count, error);
    match->compiled = compiled->object;
    match->bound = compiled->bound;
    match->body = frame.body;
    match->label = compiled->label;
    match->indexes = client->indexes;
    return status;
}

static enum millrace_status
refuse_type(const struct compiled *compiled, const char *spelling, struct millrace_error *error)
{
    const char *const wanted = types[compiled->format->type].name;

    for (size_t i = 0; i < MILLRACE_COUNT(types); i++) {
        if (strcmp(spelling, types[i].spelling) == 0)
            return millrace_fail(error, MILLRACE_BAD_RECORD,
                                 "%s is %s, not %s; if the whole topic is, use the converter %s",
                                 compiled->label, types[i].name, wanted, types[i].converter);
    }
    return millrace_fail(error, MILLRACE_BAD_RECORD, "%s is of type %s, not %s", compiled->label,
                         millrace_text_excerpt(millrace_text_of(spelling)).text, wanted);
}

static enum millrace_status
compile(struct registry_client *client, const struct bundle *bundle, struct compiled *compiled,
        struct millrace_error *error)
{
    const struct registry_schema schema = {bundle->documents, bundle->count};

    if (strcmp(bundle->type, types[client->format->type].spelling) != 0)
        return refuse_type(compiled, bundle->type, error);
    inquiry_credit(&client->inquiry, bundle);

    const enum millrace_status status =
        client->format->compile(client->context, &schema, &compiled->object, error);
    if (status != MILLRACE_OK)
        millrace_error_reword(error, "%s: %s", compiled->label, error->message);
    return status;
}

static void
add_compiled(struct registry_client *client, struct compiled *compiled)
{
    /* The cache has not seen the uses of these, and may be about to release some of them. */
    for (size_t i = 0; i < RECENT_COUNT && client->recent[i] != NULL; i++) {
        (void)cache_find(&client->cache, &client->recent[i]->entry.key);
        client->recent[i] = NULL;
    }
    client->next_recent = 0;
    cache_add(&client->cache, &compiled->entry);
}

static enum millrace_status
adopt(struct registry_client *client, const struct bundle *bundle, struct millrace_error *error)
{
    const struct schema_id *const id = &client->inquiry.sighting.key.id;
    struct compiled *const compiled = calloc(1, sizeof *compiled);

    if (compiled == NULL)
        return millrace_fail_memory(error);
    compiled->entry.key.id = *id;
    compiled->entry.weight =
        bundle->entry.weight > LEAST_WEIGHT ? bundle->entry.weight : LEAST_WEIGHT;
    compiled->format = client->format;
    (void)snprintf(compiled->label, sizeof compiled->label, "schema %s", schema_id_text(id).text);

    enum millrace_status status = compile(client, bundle, compiled, error);
    compiled->status = status;
    if (status == MILLRACE_BAD_RECORD || status == MILLRACE_BLOCKED) {
        compiled->error = malloc(sizeof *error);
        if (compiled->error != NULL)
            *compiled->error = *error;
        status = compiled->error != NULL ? MILLRACE_OK : millrace_fail_memory(error);
    }
    if (status != MILLRACE_OK) {
        free(compiled);
        return status;
    }
    add_compiled(client, compiled);
    client->lacking = false;
    return MILLRACE_OK;
}

enum millrace_status
registry_resolve(struct registry_client *client, struct millrace_error *error)
{
    struct finding finding;

    if (client == NULL || !client->lacking)
        return MILLRACE_OK;

    enum millrace_status status = inquiry_make(&client->inquiry, &finding, error);
    if (status != MILLRACE_OK)
        return status;
    if (finding.bundle == NULL) {
        /* Given from `convert`, a verdict is about a message, which the core can then name. */
        client->verdict = finding.verdict;
        client->reason = *error;
        return MILLRACE_OK;
    }
    status = adopt(client, finding.bundle, error);
    bundle_drop(finding.bundle);
    return status;
}
