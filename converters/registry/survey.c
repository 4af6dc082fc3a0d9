/* What is asked of a registry before any message is: whether it answers, and a topic's schema.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inquiry.h"

#include <millrace/extension/checkup.h>

/* Asking for an id takes no more rights than running does, and nobody has this one. */
#define UNUSED_ID_PATH "/schemas/ids/2147483647"
#define FIRST_NOT_FOUND_CODE 40400

static enum millrace_status
get(const struct inquiry *inquiry, size_t endpoint, const char *path, struct web_reply *reply,
    struct millrace_error *error)
{
    struct site *const site = inquiry->standing->site;
    enum millrace_status status = site_enter(site, &inquiry->caller, error);

    *reply = (struct web_reply){0};
    if (status == MILLRACE_OK) {
        status = session_get(&site->session, &inquiry->caller, endpoint, path, reply, error);
        site_exit(site);
    }
    return status;
}

/* Unlike the 404 of any web server. */
static bool
is_registrys_denial(const struct web_reply *reply)
{
    return reply->status == 404 &&
           json_integer_value(json_object_get(reply->body, "error_code")) >= FIRST_NOT_FOUND_CODE;
}

static bool
answers(const struct inquiry *inquiry, size_t endpoint, struct millrace_error *error)
{
    struct web_reply reply;
    enum millrace_status status = get(inquiry, endpoint, UNUSED_ID_PATH, &reply, error);

    if (status == MILLRACE_TRANSIENT)
        (void)millrace_fail(error, status, "%s; check that it is running, and the URL in registry",
                            error->message);
    if (status == MILLRACE_OK && !is_registrys_denial(&reply) &&
        json_object_get(reply.body, "schema") == NULL)
        status = millrace_fail(
            error, MILLRACE_BLOCKED,
            "%s does not answer like a schema registry (HTTP %ld); check the "
            "URL in registry, its path too",
            inquiry->standing->site->session.endpoints.registries[endpoint].label, reply.status);
    json_decref(reply.body);
    return status == MILLRACE_OK;
}

bool
registry_examine(struct registry_client *client, const struct millrace_findings *findings)
{
    if (client == NULL)
        return true;

    const struct inquiry *const inquiry = registry_inquiry(client);
    const struct endpoints *const endpoints = &inquiry->standing->site->session.endpoints;
    struct millrace_error errors[MOST_ENDPOINTS];
    uint32_t working = 0;

    for (size_t i = 0; i < endpoints->count; i++)
        working |= (uint32_t)answers(inquiry, i, &errors[i]) << i;
    for (size_t i = 0; i < endpoints->count; i++) {
        if ((working & 1U << i) != 0)
            findings->add(findings, MILLRACE_VERDICT_OK, "registry", "%s answers",
                          endpoints->registries[i].label);
        else
            findings->add(findings,
                          working != 0 ? MILLRACE_VERDICT_WARNING : MILLRACE_VERDICT_FAULT,
                          "registry", "%s", errors[i].message);
    }
    return working != 0;
}

/* Leaves `id` alone if the topic has no subject. */
static enum millrace_status
find_latest_id(const struct inquiry *inquiry, const char *topic, json_int_t *id,
               struct millrace_error *error)
{
    const size_t count = inquiry->standing->site->session.endpoints.count;
    struct millrace_buffer path = {0};
    enum millrace_status status = MILLRACE_TRANSIENT;

    if (!millrace_buffer_append_string(&path, "/subjects/") || !web_append_escaped(&path, topic) ||
        !millrace_buffer_append_string(&path, "-value/versions/latest"))
        status = millrace_fail_memory(error);
    for (size_t i = 0; i < count && status != MILLRACE_OK && status != MILLRACE_FAILED; i++) {
        struct web_reply reply;

        status = get(inquiry, i, path.data, &reply, error);
        if (status == MILLRACE_OK && json_is_integer(json_object_get(reply.body, "id")))
            *id = json_integer_value(json_object_get(reply.body, "id"));
        json_decref(reply.body);
    }
    millrace_buffer_release(&path);
    return status;
}

/* The schema is then fetched and compiled as it would be for an empty message that named it. */
enum millrace_status
registry_find_latest(struct registry_client *client, const char *topic,
                     struct registry_match *match, struct millrace_error *error)
{
    json_int_t id = -1;
    enum millrace_status status = find_latest_id(registry_inquiry(client), topic, &id, error);

    *match = (struct registry_match){0};
    if (status != MILLRACE_OK || id < 0)
        return status;

    /* The last byte is Protobuf's index of the first message. */
    const uint8_t prefix[] = {MAGIC_NUMBER,       (uint8_t)(id >> 24), (uint8_t)(id >> 16),
                              (uint8_t)(id >> 8), (uint8_t)id,         0};
    const struct millrace_message message = {.origin = {topic, 0, MILLRACE_NO_OFFSET}};
    const struct millrace_payload payload = {
        {(const char *)prefix, sizeof prefix}, &message, false};

    status = registry_find(client, &payload, match, error);
    if (status == MILLRACE_PENDING) {
        status = registry_resolve(client, error);
        if (status == MILLRACE_OK)
            status = registry_find(client, &payload, match, error);
    }
    match->body = (struct millrace_text){"", 0};
    return status;
}
