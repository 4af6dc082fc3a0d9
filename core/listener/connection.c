/* From libmicrohttpd's calls to one request and one reply.
 * SPDX-License-Identifier: Apache-2.0 */
#include "listener/connection.h"

#include "listener/listener.h"

#include <stdlib.h>

/* A client that is still sending would miss its refusal if the connection closed, so this much of
 * an unwanted body is read and dropped. */
#define MOST_DRAINED (16 * (uint64_t)LARGEST_BODY)
#define MOST_PARAMETERS 16

struct exchange {
    struct request request;
    struct reply reply;
    struct millrace_pair parameters[MOST_PARAMETERS];
    char *user;
    char *password;
    uint64_t received;
    struct millrace_buffer body;
    struct millrace_arena arena;
};

size_t
connection_keep_escapes(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strlen(text);
}

static bool
split_path(const char *path, struct millrace_arena *arena, struct millrace_list *segments)
{
    const char **const items = millrace_arena_array(arena, strlen(path) / 2 + 1, sizeof *items);

    *segments = (struct millrace_list){items, 0};
    for (path += strspn(path, "/"); items != NULL && *path != '\0'; path += strspn(path, "/")) {
        const size_t length = strcspn(path, "/");
        char *const segment = millrace_arena_copy(arena, (struct millrace_text){path, length});

        if (segment == NULL)
            return false;
        /* A zero byte would cut the name short, and so name something else. */
        if (strstr(segment, "%00") == NULL)
            (void)MHD_http_unescape(segment);
        items[segments->count++] = segment;
        path += length;
    }
    return items != NULL;
}

static enum MHD_Result
add_parameter(void *context, enum MHD_ValueKind kind, const char *key, const char *value)
{
    struct exchange *const exchange = context;
    size_t *const count = &exchange->request.query.count;

    (void)kind;
    exchange->parameters[(*count)++] = (struct millrace_pair){key, value != NULL ? value : ""};
    return *count < MOST_PARAMETERS ? MHD_YES : MHD_NO;
}

static const char *
header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static uint64_t
declared_length(struct MHD_Connection *connection)
{
    const char *const length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);

    return length != NULL ? strtoull(length, NULL, 10) : 0;
}

static bool
read_head(struct exchange *exchange, struct MHD_Connection *connection, const char *path,
          const char *method)
{
    exchange->user = MHD_basic_auth_get_username_password(connection, &exchange->password);
    exchange->request = (struct request){
        .method = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0 ? MHD_HTTP_METHOD_GET : method,
        .query.items = exchange->parameters,
        .host = header(connection, MHD_HTTP_HEADER_HOST),
        .origin = header(connection, MHD_HTTP_HEADER_ORIGIN),
        .fetch_site = header(connection, "Sec-Fetch-Site"),
        .content_type = header(connection, MHD_HTTP_HEADER_CONTENT_TYPE),
        .user = exchange->user,
        .password = exchange->password,
        .has_body = declared_length(connection) > 0 ||
                    header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL,
        .too_large = declared_length(connection) > LARGEST_BODY,
    };
    (void)MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, exchange);
    return split_path(path, &exchange->arena, &exchange->request.path);
}

static enum MHD_Result
finish(const struct service *service, struct exchange *exchange, struct MHD_Connection *connection)
{
    struct reply *const reply = &exchange->reply;

    exchange->request.body = millrace_buffer_text(&exchange->body);
    if (reply->status == 0 && !service->answer(service->context, &exchange->request, reply))
        return MHD_NO;

    struct MHD_Response *const response = MHD_create_response_from_buffer(
        reply->body.length, reply->body.data, MHD_RESPMEM_MUST_COPY);
    if (response == NULL)
        return MHD_NO;
    if (reply->type != NULL)
        (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->type);
    (void)MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (reply->status == HTTP_METHOD_NOT_ALLOWED)
        (void)MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, reply->allow);
    if (reply->status == HTTP_UNAUTHORIZED)
        (void)MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                                      "Basic realm=\"millrace\"");

    const enum MHD_Result result = MHD_queue_response(connection, reply->status, response);
    MHD_destroy_response(response);
    return result;
}

static bool
receive(struct exchange *exchange, const char *upload, size_t size)
{
    exchange->received += size;
    if (exchange->received > LARGEST_BODY)
        exchange->request.too_large = true;
    /* Anyone may be allowed to read, and so must not be able to fill the memory. */
    if (exchange->request.too_large || exchange->reply.status != 0 ||
        strcmp(exchange->request.method, MHD_HTTP_METHOD_GET) == 0)
        return exchange->received <= MOST_DRAINED;
    return millrace_buffer_append(&exchange->body, upload, size);
}

/* It is called with the head, then with each piece of the body, and once more with nothing. */
enum MHD_Result
connection_advance(void *context, struct MHD_Connection *connection, const char *path,
                   const char *method, const char *version, const char *upload, size_t *upload_size,
                   void **state)
{
    const struct service *const service = context;
    struct exchange *exchange = *state;
    const size_t size = *upload_size;

    (void)version;
    if (exchange == NULL) {
        exchange = calloc(1, sizeof *exchange);
        *state = exchange;
        if (exchange == NULL || !read_head(exchange, connection, path, method) ||
            !service->screen(service->context, &exchange->request, &exchange->reply))
            return MHD_NO;
        return declared_length(connection) > MOST_DRAINED ? finish(service, exchange, connection)
                                                          : MHD_YES;
    }
    if (size == 0)
        return finish(service, exchange, connection);
    *upload_size = 0;
    return receive(exchange, upload, size) ? MHD_YES : MHD_NO;
}

void
connection_complete(void *context, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode code)
{
    struct exchange *const exchange = *state;

    (void)context;
    (void)connection;
    (void)code;
    if (exchange == NULL)
        return;
    MHD_free(exchange->user);
    MHD_free(exchange->password);
    millrace_buffer_release(&exchange->body);
    millrace_buffer_release(&exchange->reply.body);
    millrace_arena_release(&exchange->arena);
    free(exchange);
    *state = NULL;
}
