/* The HTTP client.
 * SPDX-License-Identifier: Apache-2.0 */
#include "http.h"

#include "web/proxy.h"
#include "web/url.h"

#include <millrace/clock.h>
#include <millrace/memory.h>

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define POLL_MS 100
#define UPLOAD_BUFFER_SIZE (256L * 1024)
#define LARGEST_REPLY ((size_t)64 * 1024 * 1024)

/* What one request at a time needs. */
struct lane {
    CURL *curl;
    struct body body;
    struct millrace_buffer url;
    struct curl_slist *headers;
    struct http_request *request; /* NULL while idle */
    int64_t active_ms;
    bool headers_ended;
};

struct http {
    struct http_options options;
    const struct millrace_host *host;
    CURLM *multi;                     /* owns the connections */
    const struct http_reply *verdict; /* on the server, within one run */
    size_t busy;
    struct lane lanes[];
};

struct http *
http_new(const struct http_options *options, const struct millrace_host *host)
{
    struct http *const http = calloc(1, sizeof *http + options->lanes * sizeof http->lanes[0]);

    if (http == NULL || !web_join()) {
        free(http);
        return NULL;
    }
    http->options = *options;
    http->host = host;
    http->multi = curl_multi_init();
    if (http->multi == NULL) {
        http_free(http);
        return NULL;
    }
    /* The default shrinks with the number of transfers, which would close idle lanes' sockets. */
    (void)curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)options->lanes + 1);
    return http;
}

static void
close_handle(struct lane *lane)
{
    if (lane->curl != NULL)
        millrace_memory_refund(UPLOAD_BUFFER_SIZE);
    curl_easy_cleanup(lane->curl);
    lane->curl = NULL;
}

void
http_free(struct http *http)
{
    if (http == NULL)
        return;
    for (size_t i = 0; i < http->options.lanes; i++) {
        struct lane *const lane = &http->lanes[i];

        close_handle(lane);
        curl_slist_free_all(lane->headers);
        body_release(&lane->body);
        millrace_buffer_release(&lane->url);
    }
    (void)curl_multi_cleanup(http->multi);
    web_leave();
    free(http);
}

/* When a reused connection closes, libcurl starts the request again by itself. Once the body has
 * been begun, that would hide an unknown outcome, or send only the rest. So there is no callback to
 * rewind, and this one covers the cases in which libcurl sees no need to. */
static int
on_request(void *context, char *server_ip, char *own_ip, int server_port, int own_port)
{
    const struct lane *const lane = context;

    (void)server_ip;
    (void)own_ip;
    (void)server_port;
    (void)own_port;
    return lane->request->reply.bytes_sent == 0 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t
on_read(char *bytes, size_t size, size_t count, void *context)
{
    struct lane *const lane = context;
    struct http_request *const request = lane->request;
    size_t length = 0;

    if (!body_read(&lane->body, bytes, size * count, &length)) {
        request->reply.ending = HTTP_OUT_OF_MEMORY;
        return CURL_READFUNC_ABORT;
    }
    if (body_is_ending(&lane->body)) {
        if (request->may_finish != NULL && !request->may_finish(request->context)) {
            request->reply.ending = HTTP_WITHHELD;
            return CURL_READFUNC_ABORT;
        }
        request->reply.delivered = true;
    }
    request->reply.bytes_sent += length;
    lane->active_ms = millrace_steady_ms();
    return length;
}

static size_t
on_header(char *bytes, size_t size, size_t count, void *context)
{
    static const char exception[] = "X-ClickHouse-Exception-Code:";
    const size_t name_length = sizeof exception - 1;
    const size_t length = size * count;
    struct lane *const lane = context;
    struct http_reply *const reply = &lane->request->reply;

    if (length >= 5 && memcmp(bytes, "HTTP/", 5) == 0) {
        lane->headers_ended = false;
    } else if (length > 0 && (bytes[0] == '\r' || bytes[0] == '\n')) {
        lane->headers_ended = true;
    } else if (length >= name_length && strncasecmp(bytes, exception, name_length) == 0) {
        char digits[10];

        (void)snprintf(digits, sizeof digits, "%.*s", (int)(length - name_length),
                       bytes + name_length);
        reply->has_exception = true;
        reply->exception = (int)strtol(digits, NULL, 10);
    }
    lane->active_ms = millrace_steady_ms();
    return length;
}

static size_t
on_write(char *bytes, size_t size, size_t count, void *context)
{
    const size_t length = size * count;
    struct lane *const lane = context;
    struct http_reply *const reply = &lane->request->reply;

    if (length > LARGEST_REPLY - reply->text.length) {
        reply->ending = HTTP_OVERSIZED;
        return 0;
    }
    if (!millrace_buffer_append(&reply->text, bytes, length) ||
        !millrace_buffer_append_string(&reply->text, "")) {
        reply->ending = HTTP_OUT_OF_MEMORY;
        return 0;
    }
    lane->active_ms = millrace_steady_ms();
    return length;
}

static bool
open_handle(const struct http *http, struct lane *lane)
{
    CURL *const curl = web_handle_new(http->options.web);

    if (curl == NULL)
        return false;
    (void)curl_easy_setopt(curl, CURLOPT_POST, 1L);
    (void)curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    (void)curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    (void)curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)http->options.connect_timeout_ms);
    (void)curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER_SIZE);
    (void)curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_request);
    (void)curl_easy_setopt(curl, CURLOPT_PREREQDATA, lane);
    (void)curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
    (void)curl_easy_setopt(curl, CURLOPT_READDATA, lane);
    (void)curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    (void)curl_easy_setopt(curl, CURLOPT_HEADERDATA, lane);
    (void)curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
    (void)curl_easy_setopt(curl, CURLOPT_WRITEDATA, lane);
    millrace_memory_charge(UPLOAD_BUFFER_SIZE);
    lane->curl = curl;
    return true;
}

static bool
set_headers(struct lane *lane, enum compression compression)
{
    static const char *const encodings[] = {
        [COMPRESSION_LZ4] = "Content-Encoding: lz4",
        [COMPRESSION_ZSTD] = "Content-Encoding: zstd",
        [COMPRESSION_NONE] = "Content-Encoding:",
    };
    /* A name without a value takes the header away. */
    const char *const lines[] = {"Content-Type: application/octet-stream",
                                 "Transfer-Encoding: chunked", "Expect:", encodings[compression]};

    curl_slist_free_all(lane->headers);
    lane->headers = NULL;
    for (size_t i = 0; i < MILLRACE_COUNT(lines); i++) {
        struct curl_slist *const longer = curl_slist_append(lane->headers, lines[i]);

        if (longer == NULL)
            return false;
        lane->headers = longer;
    }
    return curl_easy_setopt(lane->curl, CURLOPT_HTTPHEADER, lane->headers) == CURLE_OK;
}

/* Such a proxy may close after each reply without saying so, as tinyproxy does. A request that met
 * the closing connection would have an unknown outcome. */
static bool
is_forwarded(struct web_proxy proxy, const struct address *address)
{
    /* Without a scheme, which only the environment's may lack, it is HTTP. */
    return proxy.url != NULL &&
           (web_url_has_scheme(proxy.url) || strstr(proxy.url, "://") == NULL) &&
           strncmp(address->url, "http:", 5) == 0;
}

static bool
set_target(const struct http *http, struct lane *lane, struct http_request *request)
{
    const struct address *const address = request->address;
    const struct web_proxy proxy = web_proxy_for(http->options.web, address->url);
    const char *user = http->options.user != NULL ? http->options.user : address->user;
    const char *const password =
        http->options.password != NULL ? http->options.password : address->password;

    if (password != NULL && (user == NULL || user[0] == '\0'))
        user = "default";
    request->reply.proxy_variable = proxy.variable;
    (void)curl_easy_setopt(lane->curl, CURLOPT_FORBID_REUSE,
                           is_forwarded(proxy, address) ? 1L : 0L);
    lane->url.length = 0;
    return millrace_buffer_printf(&lane->url, "%s?%s", address->url, request->parameters + 1) &&
           curl_easy_setopt(lane->curl, CURLOPT_URL, lane->url.data) == CURLE_OK &&
           curl_easy_setopt(lane->curl, CURLOPT_CONNECT_TO, address->detour) == CURLE_OK &&
           curl_easy_setopt(lane->curl, CURLOPT_USERNAME, user) == CURLE_OK &&
           curl_easy_setopt(lane->curl, CURLOPT_PASSWORD, password) == CURLE_OK;
}

static void
begin(struct http *http, struct lane *lane, struct http_request *request)
{
    struct http_reply *const reply = &request->reply;

    if (http->verdict != NULL) {
        reply->ending = http->verdict->ending;
        reply->outcome = http->verdict->outcome;
        reply->proxy_variable = http->verdict->proxy_variable;
        return;
    }
    if ((lane->curl == NULL && !open_handle(http, lane)) || !set_target(http, lane, request) ||
        !set_headers(lane, request->source.compression) ||
        !body_start(&lane->body, &request->source) ||
        curl_easy_setopt(lane->curl, CURLOPT_ERRORBUFFER, reply->outcome.trouble) != CURLE_OK ||
        curl_multi_add_handle(http->multi, lane->curl) != CURLM_OK) {
        reply->ending = HTTP_OUT_OF_MEMORY;
        return;
    }
    lane->request = request;
    lane->headers_ended = false;
    lane->active_ms = millrace_steady_ms();
    http->busy++;
}

/* An ending that a callback has set comes first. */
static void
end(struct http *http, struct lane *lane, enum http_ending ending)
{
    struct http_reply *const reply = &lane->request->reply;

    (void)curl_easy_getinfo(lane->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    (void)curl_easy_getinfo(lane->curl, CURLINFO_TOTAL_TIME_T, &reply->duration_us);
    (void)curl_multi_remove_handle(http->multi, lane->curl);
    (void)curl_easy_setopt(lane->curl, CURLOPT_ERRORBUFFER, NULL);
    if (reply->ending == HTTP_ANSWERED)
        reply->ending = ending;
    if (reply->ending == HTTP_CANCELLED || reply->ending == HTTP_SILENT ||
        (reply->ending == HTTP_BROKEN && reply->bytes_sent == 0))
        http->verdict = reply;
    /* libcurl counts a handle's dead connections over its whole life, and gives up at five. */
    if (reply->ending == HTTP_BROKEN)
        close_handle(lane);
    lane->request = NULL;
    http->busy--;
}

static void
end_finished(struct http *http, struct lane *lane, CURLcode result)
{
    /* ClickHouse can send "200 OK" early and then progress headers. To libcurl, a connection that
     * closes among those is a success. */
    if (result == CURLE_OK && !lane->headers_ended)
        result = CURLE_PARTIAL_FILE;
    web_outcome_note(&lane->request->reply.outcome, lane->curl, http->options.web, result);
    end(http, lane, result == CURLE_OK ? HTTP_ANSWERED : HTTP_BROKEN);
}

static void
collect_finished(struct http *http)
{
    const CURLMsg *message = NULL;
    int left = 0;

    while ((message = curl_multi_info_read(http->multi, &left)) != NULL) {
        for (size_t i = 0; i < http->options.lanes; i++) {
            struct lane *const lane = &http->lanes[i];

            if (lane->request != NULL && lane->curl == message->easy_handle) {
                end_finished(http, lane, message->data.result);
                break;
            }
        }
    }
}

static void
advance(struct http *http)
{
    int running = 0;
    const size_t was_busy = http->busy;
    const bool working = curl_multi_perform(http->multi, &running) == CURLM_OK;

    collect_finished(http);

    const bool cancelled = millrace_cancelled(http->host);
    const int64_t now_ms = millrace_steady_ms();
    for (size_t i = 0; i < http->options.lanes; i++) {
        struct lane *const lane = &http->lanes[i];

        if (lane->request == NULL)
            continue;
        if (!working)
            end(http, lane, HTTP_OUT_OF_MEMORY);
        else if (cancelled)
            end(http, lane, HTTP_CANCELLED);
        else if (now_ms - lane->active_ms > lane->request->patience_ms)
            end(http, lane, HTTP_SILENT);
    }
    if (http->busy == was_busy)
        (void)curl_multi_poll(http->multi, NULL, 0, POLL_MS, NULL);
}

void
http_run(struct http *http, struct http_request *const *requests, size_t count)
{
    size_t next = 0;

    while (next < count || http->busy > 0) {
        for (size_t i = 0; i < http->options.lanes && next < count; i++) {
            if (http->lanes[i].request == NULL)
                begin(http, &http->lanes[i], requests[next++]);
        }
        if (http->busy > 0)
            advance(http);
    }
    http->verdict = NULL;
}
