/* Generates the benchmark's events, and writes them as JSON.
 * SPDX-License-Identifier: Apache-2.0 */
#include "event.h"

#include "random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

static const uint64_t first_time_ms = 1741910400000; /* 2025-03-14 */

/* A repeated entry is a more likely one. None needs an escape in JSON. */
static const char *const types[] = {"view", "view", "view", "click", "click", "search", "purchase"};
static const char *const sections[] = {"shoes", "books", "garden", "toys", "audio", "café"};
static const char *const countries[] = {"US", "US", "US", "DE", "GB", "FR", "BR", "IN", "JP"};
static const char *const tags[] = {"new", "sale", "gift", "eco", "promo", "top"};
static const char *const sources[] = {"ads", "mail", "web", "app"};
static const char *const variants[] = {"a", "b"};
static const char *const user_agents[] = {
    "Mozilla/5.0 (Windows NT 10.0; x64) Chrome/133.0",
    "Mozilla/5.0 (Macintosh) Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64) Firefox/135.0",
    "Mozilla/5.0 (iPhone; iOS 18_3) Mobile/15E148",
    "Mozilla/5.0 (Android 15) Mobile Chrome/133.0",
};

static void
generate_uuid(uint64_t *random, char out[37])
{
    static const char pattern[] = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx";

    memcpy(out, pattern, sizeof pattern);
    for (char *digit = strchr(out, 'x'); digit != NULL; digit = strchr(digit, 'x'))
        *digit = "0123456789abcdef"[below(random, 16)];
}

void
event_generate(struct event *event, uint64_t seed, uint64_t id)
{
    uint64_t random = XXH64(&id, sizeof id, seed);

    event->id = id;
    event->user_id = below(&random, 5000000);
    generate_uuid(&random, event->session_id);
    event->time_ms = first_time_ms + id * 7 + below(&random, 2000);
    event->type = PICK(&random, types);
    const char *section = PICK(&random, sections);
    (void)snprintf(event->url, sizeof event->url, "https://shop.example/%s/%" PRIu32, section,
                   below(&random, 100000));
    event->user_agent = PICK(&random, user_agents);
    event->country = PICK(&random, countries);
    event->amount_cents = below(&random, 50000);
    event->load_ms = 20 + below(&random, 3000);
    event->mobile = strstr(event->user_agent, "Mobile") != NULL;
    event->tag_count = below(&random, EVENT_MAX_TAGS + 1);
    for (size_t i = 0; i < event->tag_count; i++)
        event->tags[i] = PICK(&random, tags);
    event->source = PICK(&random, sources);
    event->variant = PICK(&random, variants);
}

static uint64_t
hash(const char *text)
{
    return XXH64(text, strlen(text), 0);
}

/* Writes the tags in double quotes, with commas between. */
static void
join_tags(const struct event *event, char out[64])
{
    *out = '\0';
    for (size_t i = 0; i < event->tag_count; i++) {
        out = stpcpy(out, i == 0 ? "\"" : ",\"");
        out = stpcpy(stpcpy(out, event->tags[i]), "\"");
    }
}

void
event_add_to_checksums(const struct event *event, uint64_t checksums[EVENT_FIELDS])
{
    char joined[64];
    char properties[64];

    join_tags(event, joined);
    (void)snprintf(properties, sizeof properties, "{'source':'%s','variant':'%s'}", event->source,
                   event->variant);
    const uint64_t values[EVENT_FIELDS] = {
        event->id,           event->user_id,   hash(event->session_id), event->time_ms,
        hash(event->type),   hash(event->url), hash(event->user_agent), hash(event->country),
        event->amount_cents, event->load_ms,   event->mobile,           hash(joined),
        hash(properties),
    };

    /* The odd factor ties each value to its row, and loses none of its bits. */
    for (size_t i = 0; i < EVENT_FIELDS; i++)
        checksums[i] += values[i] * (2 * event->id + 1);
}

size_t
event_write_json(const struct event *event, char out[EVENT_MAX_SIZE])
{
    const time_t seconds = (time_t)(event->time_ms / 1000);
    struct tm civil;
    char when[32];
    char joined[64];

    if (strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &civil)) == 0)
        abort();
    join_tags(event, joined);
    return (size_t)snprintf(
        out, EVENT_MAX_SIZE,
        "{\"id\":%" PRIu64 ",\"user_id\":%" PRIu32 ",\"session_id\":\"%s\","
        "\"time\":\"%s.%03" PRIu64 "Z\",\"type\":\"%s\",\"url\":\"%s\",\"user_agent\":\"%s\","
        "\"country\":\"%s\",\"amount\":%" PRIu32 ".%02" PRIu32 ",\"load_ms\":%" PRIu32 ","
        "\"mobile\":%s,\"tags\":[%s],\"properties\":{\"source\":\"%s\",\"variant\":\"%s\"}}",
        event->id, event->user_id, event->session_id, when, event->time_ms % 1000, event->type,
        event->url, event->user_agent, event->country, event->amount_cents / 100,
        event->amount_cents % 100, event->load_ms, event->mobile ? "true" : "false", joined,
        event->source, event->variant);
}
