/* The HTTP client against a loopback socket that listens and never answers.
 * SPDX-License-Identifier: Apache-2.0 */
#include "sinks/clickhouse/failure.h"
#include "tests/unit/sdk/support.h"

#include <millrace/clock.h>

#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

static struct fixture {
    int listener;
    struct address address;
    struct millrace_host host;
    struct http *http;
    struct http_request request;
    int64_t cancel_at_ms;
} fixture;

static const struct millrace_text pieces[] = {{"first-piece", 11}, {"last-piece", 10}};

static bool
cancelled(const struct millrace_host *host)
{
    (void)host;
    return fixture.cancel_at_ms != 0 && millrace_steady_ms() >= fixture.cancel_at_ms;
}

static int
set_up(void **state)
{
    static const struct web_options web = {.verify = true};
    static const struct http_options options = {
        .web = &web, .connect_timeout_ms = 5000, .lanes = 2};
    struct sockaddr_in where = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof where;
    struct millrace_error error;
    char url[64];

    (void)state;
    fixture = (struct fixture){.listener = socket(AF_INET, SOCK_STREAM, 0),
                               .host = {.cancelled = cancelled}};
    assert_int_equal(bind(fixture.listener, (struct sockaddr *)&where, size), 0);
    assert_int_equal(getsockname(fixture.listener, (struct sockaddr *)&where, &size), 0);
    assert_int_equal(listen(fixture.listener, 8), 0);
    (void)snprintf(url, sizeof url, "http://ann:hush@127.0.0.1:%d", ntohs(where.sin_port));
    assert_int_equal(address_parse(url, &fixture.address, &error), MILLRACE_OK);
    fixture.http = http_new(&options, &fixture.host);
    fixture.request = (struct http_request){
        .address = &fixture.address,
        .parameters = "&a=b",
        .source = {.pieces = pieces, .piece_count = 2, .compression = COMPRESSION_NONE},
        .patience_ms = 60000,
    };
    return 0;
}

static int
tear_down(void **state)
{
    (void)state;
    http_free(fixture.http);
    address_release(&fixture.address);
    return close(fixture.listener);
}

/* Returns all that the listener was sent. */
static const char *
run_to(enum http_ending ending)
{
    static char received[4096];
    struct http_request *const request = &fixture.request;
    struct millrace_error error;

    http_run(fixture.http, &request, 1);
    assert_int_equal(request->reply.ending, ending);
    assert_int_equal(failure_explain(request, "insert", &error), MILLRACE_TRANSIENT);
    assert_null(strstr(error.message, "hush"));

    const int connection = accept(fixture.listener, NULL, NULL);
    const ssize_t length = recv(connection, received, sizeof received - 1, MSG_WAITALL);
    assert_true(length > 0);
    received[length] = '\0';
    assert_int_equal(close(connection), 0);
    return received;
}

static bool
refuse(const void *context)
{
    (void)context;
    return false;
}

static void
a_veto_keeps_the_last_bytes_back(void **state)
{
    (void)state;
    fixture.request.may_finish = refuse;

    const char *const received = run_to(HTTP_WITHHELD);
    assert_non_null(strstr(received, "first-piece"));
    assert_null(strstr(received, "last-piece"));
    assert_false(fixture.request.reply.delivered);
}

static void
silence_ends_a_request_that_may_have_landed(void **state)
{
    (void)state;
    fixture.request.patience_ms = 500;

    const char *const received = run_to(HTTP_SILENT);
    assert_non_null(strstr(received, "POST /?a=b HTTP/1.1"));
    assert_non_null(strstr(received, "Authorization: Basic YW5uOmh1c2g="));
    assert_non_null(strstr(received, "last-piece"));
    assert_true(fixture.request.reply.delivered);
}

static void
cancelling_ends_the_wait(void **state)
{
    (void)state;
    fixture.cancel_at_ms = millrace_steady_ms() + 300;
    (void)run_to(HTTP_CANCELLED);
}

static void
requests_not_yet_begun_share_a_silent_servers_fate(void **state)
{
    struct http_request requests[5];
    struct http_request *list[5];

    (void)state;
    fixture.request.patience_ms = 500;
    for (size_t i = 0; i < 5; i++) {
        requests[i] = fixture.request;
        list[i] = &requests[i];
    }
    http_run(fixture.http, list, 5);
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(requests[i].reply.ending, HTTP_SILENT);
        assert_int_equal(requests[i].reply.delivered, i < 2);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_veto_keeps_the_last_bytes_back, set_up, tear_down),
        cmocka_unit_test_setup_teardown(silence_ends_a_request_that_may_have_landed, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(cancelling_ends_the_wait, set_up, tear_down),
        cmocka_unit_test_setup_teardown(requests_not_yet_begun_share_a_silent_servers_fate, set_up,
                                        tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
