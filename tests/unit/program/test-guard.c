/* Who may use the REST API, on loopback and on an address that other machines can reach.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include "rest/guard.h"

#define JSON "application/json"
#define FORM "application/x-www-form-urlencoded"

static const char *const hosts[] = {"connect.internal"};
static const char *const origins[] = {"https://console.internal"};
static const struct rest_settings unlocked = {.hosts = {hosts, 1}, .origins = {origins, 1}};
static const struct rest_settings locked = {.user = "ops", .password = "abab"};

static enum http_status
judge(const struct rest_settings *settings, bool loopback, struct request request)
{
    const struct endpoint endpoint = {.authority = "machine:8083", .loopback = loopback};

    return guard_judge((struct guard){settings, &endpoint, "alias"}, &request).status;
}

static void
beyond_loopback_changes_need_a_login(void **state)
{
    static const char *const changes[] = {"PUT", "POST", "PATCH", "DELETE"};

    (void)state;
    assert_int_equal(judge(&unlocked, false, (struct request){.method = "GET"}), HTTP_OK);
    for (size_t i = 0; i < MILLRACE_COUNT(changes); i++) {
        const struct request bare = {.method = changes[i]};
        const struct request known = {.method = changes[i], .user = "ops", .password = "abab"};

        assert_int_equal(judge(&unlocked, true, bare), HTTP_OK);
        assert_int_equal(judge(&unlocked, false, bare), HTTP_FORBIDDEN);
        assert_int_equal(judge(&unlocked, false, known), HTTP_FORBIDDEN);
        assert_int_equal(judge(&locked, false, bare), HTTP_UNAUTHORIZED);
        assert_int_equal(judge(&locked, false, known), HTTP_OK);
    }
}

static void
only_the_very_login_passes(void **state)
{
    static const struct millrace_pair guesses[] = {
        {"ops", ""},     {"ops", "ab"}, {"ops", "ababab"}, {"ops", "abaB"},
        {"OPS", "abab"}, {"", "abab"},  {"ops", NULL},
    };

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(guesses); i++) {
        const struct request request = {
            .method = "GET", .user = guesses[i].key, .password = guesses[i].value};

        assert_int_equal(judge(&locked, true, request), HTTP_UNAUTHORIZED);
    }
}

static void
a_name_must_be_the_listeners_own(void **state)
{
    static const char *const own[] = {"127.0.0.1:8083",     "[::1]:8083", "192.0.2.7",
                                      "LocalHost:9",        "alias:8083", "machine",
                                      "Connect.Internal:80"};
    static const char *const foreign[] = {"page.example:8083", "localhost.page.example",
                                          "127.0.0.1.page.example", "[page.example]", "machin"};

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(own); i++)
        assert_int_equal(judge(&unlocked, true, (struct request){.method = "GET", .host = own[i]}),
                         HTTP_OK);
    for (size_t i = 0; i < MILLRACE_COUNT(foreign); i++)
        assert_int_equal(
            judge(&unlocked, true, (struct request){.method = "GET", .host = foreign[i]}),
            HTTP_FORBIDDEN);
}

static void
pages_and_forms_are_refused(void **state)
{
    static const struct {
        enum http_status status;
        struct request request;
    } cases[] = {
        {HTTP_FORBIDDEN, {.method = "GET", .origin = "null"}},
        {HTTP_FORBIDDEN, {.method = "PUT", .origin = "http://localhost:3000"}},
        {HTTP_FORBIDDEN, {.method = "PUT", .origin = "https://console.internal.page.example"}},
        {HTTP_FORBIDDEN, {.method = "GET", .fetch_site = "same-site"}},
        {HTTP_OK, {.method = "GET", .fetch_site = "none"}},
        {HTTP_OK, {.method = "PUT", .origin = "https://console.internal"}},
        {HTTP_UNSUPPORTED_TYPE, {.method = "POST", .content_type = FORM}},
        {HTTP_UNSUPPORTED_TYPE, {.method = "POST", .has_body = true}},
        {HTTP_UNSUPPORTED_TYPE,
         {.method = "POST", .has_body = true, .content_type = "text/plain;" JSON}},
        {HTTP_OK,
         {.method = "POST", .has_body = true, .content_type = "Application/JSON; charset=utf-8"}},
        {HTTP_OK, {.method = "PUT", .content_type = FORM}},
    };
    const struct request remembered = {
        .method = "POST", .origin = "null", .user = "ops", .password = "abab"};

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++)
        assert_int_equal(judge(&unlocked, true, cases[i].request), cases[i].status);
    assert_int_equal(judge(&locked, true, remembered), HTTP_FORBIDDEN);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(beyond_loopback_changes_need_a_login),
        cmocka_unit_test(only_the_very_login_passes),
        cmocka_unit_test(a_name_must_be_the_listeners_own),
        cmocka_unit_test(pages_and_forms_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
