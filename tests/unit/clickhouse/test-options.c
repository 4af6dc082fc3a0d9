/* URLs and settings.
 * SPDX-License-Identifier: Apache-2.0 */
#include "sinks/clickhouse/http/address.h"
#include "sinks/clickhouse/settings.h"
#include "tests/unit/sdk/support.h"

static void
a_login_is_taken_out_of_its_url(void **state)
{
    struct address address;
    struct millrace_error error;

    (void)state;
    assert_int_equal(address_parse("HTTPS://ann:p%40ss@[::1]:8443/key", &address, &error),
                     MILLRACE_OK);
    assert_string_equal(address.url, "https://[::1]:8443/key");
    assert_string_equal(address.label, "https://[::1]:8443");
    assert_string_equal(address.user, "ann");
    assert_string_equal(address.password, "p@ss");
    address_release(&address);
}

static void
a_bad_url_is_refused_without_being_quoted(void **state)
{
    static const char *const urls[] = {
        "",
        "hush:8123",
        "ftp://hush/",
        "file:///hush",
        "http://",
        "http://host:hush",
        "http://host/?password=hush",
        "http://ann:12/hush@host",
        "http://ann:12#hush@host",
        "http://ann:hush%0a@host",
    };
    struct address address;
    struct millrace_error error;

    (void)state;
    for (size_t i = 0; i < sizeof urls / sizeof urls[0]; i++) {
        if (address_parse(urls[i], &address, &error) != MILLRACE_INVALID)
            fail_msg("%s is taken", urls[i]);
        assert_string_equal(error.field, "url");
        assert_null(strstr(error.message, "hush"));
        address_release(&address);
    }
}

static bool
is_allowed(struct millrace_pair setting, enum millrace_delivery delivery)
{
    struct millrace_error error;

    return settings_check((struct millrace_pairs){&setting, 1}, delivery, &error) == MILLRACE_OK;
}

static void
settings_are_judged_by_the_delivery(void **state)
{
    static const struct {
        struct millrace_pair setting;
        bool exactly_once;
        bool at_least_once;
    } cases[] = {
        {{"insert_quorum", "2"}, true, true},
        {{"async_insert", "1"}, true, true},
        {{"wait_for_async_insert", "True"}, true, true},
        {{"insert_deduplicate", "0"}, false, true},
        {{"insert_distributed_sync", "false"}, false, true},
        {{"min_insert_block_size_rows", "10"}, false, true},
        {{"wait_for_async_insert", "0"}, false, true},
        {{"materialized_views_ignore_errors", "1"}, false, false},
        {{"input_format_native_allow_types_conversion", "1"}, false, false},
        {{"insert_deduplication_token", "x"}, false, false},
        {{"async_insert", "maybe"}, false, false},
        {{"a&query", "x"}, false, false},
    };

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const struct millrace_pair setting = cases[i].setting;

        if (is_allowed(setting, MILLRACE_DELIVERY_EXACTLY_ONCE) != cases[i].exactly_once ||
            is_allowed(setting, MILLRACE_DELIVERY_AUTO) != cases[i].exactly_once ||
            is_allowed(setting, MILLRACE_DELIVERY_AT_LEAST_ONCE) != cases[i].at_least_once)
            fail_msg("%s=%s", setting.key, setting.value);
    }
}

static void
an_insert_carries_the_users_settings_and_the_pins_that_the_server_has(void **state)
{
    static const struct millrace_pair items[] = {
        {"log_comment", "a&b c"}, {"async_insert", "1"}, {"insert_deduplicate", "0"}};
    const settings_set known = settings_named_in("deduplicate_insert, 'wait_for_async_insert' x");
    struct draft parameters = {0};

    (void)state;
    settings_for_insert(&parameters, (struct millrace_pairs){items, 2}, known, false);
    assert_string_equal(draft_string(&parameters),
                        "&log_comment=a%26b%20c&deduplicate_insert=enable"
                        "&wait_for_async_insert=1&async_insert=0");
    draft_release(&parameters);

    settings_for_insert(&parameters, (struct millrace_pairs){items + 1, 2}, known, true);
    assert_string_equal(draft_string(&parameters),
                        "&insert_deduplicate=0&wait_for_async_insert=1&async_insert=1");
    draft_release(&parameters);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_login_is_taken_out_of_its_url),
        cmocka_unit_test(a_bad_url_is_refused_without_being_quoted),
        cmocka_unit_test(settings_are_judged_by_the_delivery),
        cmocka_unit_test(an_insert_carries_the_users_settings_and_the_pins_that_the_server_has),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
