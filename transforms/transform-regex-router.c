/* regex-router: rewrite a destination that matches a pattern, with Java's replacements.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/extension/router.h>
#include <millrace/pattern.h>
#include <millrace/transform.h>

struct router {
    const char *regex;
    const char *replacement;
    struct millrace_pattern *pattern;

    /* Records come in runs from one topic, so the last answer is kept. */
    bool remembers;
    struct millrace_buffer before;
    struct millrace_buffer after;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct router, regex, .required = true,
                           .help = "A pattern for the whole topic. Other topics stay as they are."),
    MILLRACE_OPTION_STRING(struct router, replacement, .required = true,
                           .help = "The new name, with $1 or ${name} for a group."),
    MILLRACE_OPTION_END,
};

static bool
is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Reads what follows a $. As in Java, a number takes as many digits as still name a group. */
static bool
take_group(const struct millrace_pattern *pattern, const char **at, uint32_t *group)
{
    const uint32_t count = millrace_pattern_group_count(pattern);
    const char *const end = **at == '{' ? strchr(*at, '}') : NULL;

    if (end != NULL) {
        const struct millrace_text name = {*at + 1, (size_t)(end - *at - 1)};

        *group = millrace_pattern_group_number(pattern, name);
        *at = end + 1;
        return *group > 0;
    }
    if (!is_digit(**at))
        return false;
    *group = (uint32_t)(*(*at)++ - '0');
    while (is_digit(**at) && *group * 10 + (uint32_t)(**at - '0') <= count)
        *group = *group * 10 + (uint32_t)(*(*at)++ - '0');
    return *group <= count;
}

/* With NULL for `output` it only checks the replacement. */
static enum millrace_status
expand(const struct router *router, struct millrace_buffer *output, struct millrace_error *error)
{
    for (const char *at = router->replacement; *at != '\0';) {
        struct millrace_text piece = {at++, 1};
        uint32_t group = 0;

        if (piece.data[0] == '\\') {
            if (*at == '\0')
                return millrace_fail_option(error, "replacement",
                                            "the replacement ends in a backslash; remove it");
            piece.data = at++;
        } else if (piece.data[0] == '$') {
            if (!take_group(router->pattern, &at, &group))
                return millrace_fail_option(
                    error, "replacement",
                    "\"%s\" names no group of the pattern; write $1 for (...), ${name} for "
                    "(?<name>...), or a backslash before a plain $",
                    piece.data);
            if (output != NULL)
                piece = millrace_pattern_group(router->pattern, group);
        }
        if (output != NULL && !millrace_buffer_append(output, piece.data, piece.length))
            return millrace_fail_memory(error);
    }
    return MILLRACE_OK;
}

static enum millrace_status
router_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct router *const router = self;
    const enum millrace_status status =
        millrace_pattern_compile(router->regex, "regex", &router->pattern, error);

    (void)host;
    return status == MILLRACE_OK ? expand(router, NULL, error) : status;
}

static void
router_close(void *self)
{
    struct router *const router = self;

    millrace_pattern_free(router->pattern);
    millrace_buffer_release(&router->before);
    millrace_buffer_release(&router->after);
}

static enum millrace_status
router_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct router trial = *(const struct router *)self;
    const enum millrace_status status = router_open(&trial, host, error);

    router_close(&trial);
    return status;
}

/* Once the whole name has matched, Connect searches again and replaces the first match, which a
 * reluctant pattern makes shorter. Doing likewise keeps the names of existing tables. */
static enum millrace_status
rewrite(struct router *router, struct millrace_text topic, struct millrace_error *error)
{
    bool matches = false;
    size_t replaced = 0;
    enum millrace_status status = millrace_pattern_match(router->pattern, topic, &matches, error);

    router->before.length = router->after.length = 0;
    if (status == MILLRACE_OK && matches)
        status = millrace_pattern_capture(router->pattern, topic, &matches, error);
    if (status == MILLRACE_OK && matches) {
        const struct millrace_text match = millrace_pattern_group(router->pattern, 0);

        replaced = match.length;
        status = expand(router, &router->after, error);
    }
    if (status == MILLRACE_OK &&
        (!millrace_buffer_append(&router->after, topic.data + replaced, topic.length - replaced) ||
         !millrace_buffer_append(&router->before, topic.data, topic.length)))
        status = millrace_fail_memory(error);
    router->remembers = status == MILLRACE_OK;
    return status;
}

static enum millrace_status
router_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct router *const router = self;

    if (!router->remembers ||
        !millrace_text_equal(record->destination, millrace_buffer_text(&router->before))) {
        const enum millrace_status status = rewrite(router, record->destination, error);

        if (status != MILLRACE_OK)
            return status;
    }

    /* The next record of this message may need the buffer. */
    struct millrace_text name = millrace_buffer_text(&router->after);
    name.data = millrace_arena_copy(&record->workspace->scratch, name);
    return name.data == NULL ? millrace_fail_memory(error)
                             : millrace_record_route(record, name, error);
}

static const void *
router_extension(const void *self, const char *id)
{
    (void)self;
    return millrace_offer_router(id, true);
}

MILLRACE_TRANSFORM(.name = "regex-router", .summary = "Rewrite the topic by a regular expression",
                   .instance_size = sizeof(struct router), .options = options,
                   .check = router_check, .open = router_open, .close = router_close,
                   .extension = router_extension, .apply = router_apply);
