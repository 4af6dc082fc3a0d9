/* Requests through libcurl. No error quotes a reply, since servers and proxies echo logins.
 * SPDX-License-Identifier: Apache-2.0 */
#include "request.h"

#include "proxy.h"

#define POLL_MS 100
#define LARGEST_REPLY_MIB 16

struct transfer {
    CURL *curl;
    struct curl_slist *headers;
    struct millrace_buffer received;
    bool oversized;
    struct web_outcome outcome;
};

bool
web_append_escaped(struct millrace_buffer *buffer, const char *text)
{
    char *const escaped = curl_easy_escape(NULL, text, 0);
    const bool appended = escaped != NULL && millrace_buffer_append_string(buffer, escaped);

    curl_free(escaped);
    return appended;
}

bool
web_is_header_name(const char *text)
{
    return web_is_header_value(text) && strpbrk(text, " \"(),/:;<=>?@[\\]{}") == NULL;
}

bool
web_is_header_value(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if ((uint8_t)*at < ' ' || *at == '\x7f')
            return false;
    }
    return text[0] != '\0';
}

static size_t
on_write(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *const transfer = context;
    const size_t length = size * count;

    transfer->oversized = transfer->received.length + length > (size_t)LARGEST_REPLY_MIB << 20;
    if (transfer->oversized || !millrace_buffer_append(&transfer->received, bytes, length))
        return 0;
    return length;
}

static bool
add_header(struct transfer *transfer, const char *name, const char *scheme, const char *value)
{
    struct millrace_buffer line = {0};
    struct curl_slist *longer = NULL;

    if (millrace_buffer_printf(&line, "%s: %s%s", name, scheme, value))
        longer = curl_slist_append(transfer->headers, line.data);
    millrace_buffer_release(&line);
    if (longer != NULL)
        transfer->headers = longer;
    return longer != NULL;
}

static bool
set_headers(struct transfer *transfer, const struct web_request *request)
{
    bool set = add_header(transfer, "Accept", "", request->accept);

    if (set && request->token != NULL)
        set = add_header(transfer, "Authorization", "Bearer ", request->token);
    for (size_t i = 0; set && i < request->headers.count; i++) {
        const struct millrace_pair *const header = &request->headers.items[i];

        set = add_header(transfer, header->key, "", header->value);
    }
    return set &&
           curl_easy_setopt(transfer->curl, CURLOPT_HTTPHEADER, transfer->headers) == CURLE_OK;
}

static bool
prepare(struct transfer *transfer, const struct web_caller *caller,
        const struct web_request *request)
{
    CURL *const curl = transfer->curl;
    const struct {
        CURLoption option;
        const char *text;
    } texts[] = {
        {CURLOPT_URL, request->url},
        {CURLOPT_POSTFIELDS, request->form},
        {CURLOPT_USERNAME, request->user},
        {CURLOPT_PASSWORD, request->password},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(texts); i++) {
        if (texts[i].text != NULL &&
            curl_easy_setopt(curl, texts[i].option, texts[i].text) != CURLE_OK)
            return false;
    }
    (void)curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* a subject may be called ".." */
    (void)curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)caller->timeout_ms);
    (void)curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->outcome.trouble);
    (void)curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
    (void)curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    return set_headers(transfer, request);
}

static CURLcode
run(CURLM *multi, CURL *curl, const struct millrace_host *host)
{
    CURLcode result = CURLE_OUT_OF_MEMORY;
    int count = 0;

    if (curl_multi_add_handle(multi, curl) != CURLM_OK)
        return result;
    while (curl_multi_perform(multi, &count) == CURLM_OK) {
        const CURLMsg *const message = curl_multi_info_read(multi, &count);

        if (message != NULL || millrace_cancelled(host)) {
            result = message != NULL ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
            break;
        }
        (void)curl_multi_poll(multi, NULL, 0, POLL_MS, NULL);
    }
    (void)curl_multi_remove_handle(multi, curl);
    return result;
}

static enum millrace_status
judge_failure(const struct transfer *transfer, const struct web_keys *keys,
              const struct web_request *request, struct millrace_error *error)
{
    if (transfer->oversized)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the %s at %s answers with more than %d MiB; check its URL",
                             request->role, request->label, LARGEST_REPLY_MIB);
    if (transfer->outcome.result == CURLE_WRITE_ERROR)
        return millrace_fail_memory(error);

    const enum millrace_status status = web_outcome_explain(&transfer->outcome, keys, error);
    return millrace_fail(error, status, "cannot %s the %s at %s: %s",
                         status == MILLRACE_TRANSIENT ? "reach" : "talk to", request->role,
                         request->label, error->message);
}

static enum millrace_status
read_reply(const struct transfer *transfer, const struct web_keys *keys,
           const struct web_request *request, struct web_reply *reply, struct millrace_error *error)
{
    (void)curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    if (reply->status >= 500 || reply->status == 408 || reply->status == 429)
        return millrace_fail(error, MILLRACE_TRANSIENT, "the %s at %s answers HTTP %ld",
                             request->role, request->label, reply->status);
    if (reply->status == 407)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the proxy for the %s at %s refuses (HTTP 407); check the login in %s",
                             request->role, request->label, keys->proxy);
    if (reply->status / 100 == 3)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the %s at %s answers HTTP %ld, a redirect, which is not followed; "
                             "give the URL that it leads to",
                             request->role, request->label, reply->status);
    if (transfer->received.length > 0)
        reply->body =
            json_loadb(transfer->received.data, transfer->received.length, JSON_ALLOW_NUL, NULL);
    return MILLRACE_OK;
}

enum millrace_status
web_ask(struct web_client *client, const struct web_caller *caller,
        const struct web_request *request, struct web_reply *reply, struct millrace_error *error)
{
    struct transfer transfer = {.curl = web_handle_new(caller->options)};
    enum millrace_status status = MILLRACE_OK;

    *reply = (struct web_reply){0};
    if (client->multi == NULL)
        client->multi = curl_multi_init();
    if (client->multi == NULL || transfer.curl == NULL || !prepare(&transfer, caller, request)) {
        status = millrace_fail_memory(error);
    } else {
        const CURLcode result = run(client->multi, transfer.curl, caller->host);

        web_outcome_note(&transfer.outcome, transfer.curl, caller->options, result);
        status = result == CURLE_OK ? read_reply(&transfer, caller->keys, request, reply, error)
                                    : judge_failure(&transfer, caller->keys, request, error);
        if (status != MILLRACE_OK)
            web_proxy_mention(web_proxy_for(caller->options, request->url).variable, error);
    }
    curl_easy_cleanup(transfer.curl);
    curl_slist_free_all(transfer.headers);
    millrace_buffer_release(&transfer.received);
    return status;
}

void
web_client_release(struct web_client *client)
{
    if (client->multi != NULL)
        (void)curl_multi_cleanup(client->multi);
    client->multi = NULL;
}
