/* Reading rows and failures out of replies.
 * SPDX-License-Identifier: Apache-2.0 */
#include "sinks/clickhouse/failure.h"
#include "sinks/clickhouse/rows.h"
#include "tests/unit/sdk/support.h"

static enum millrace_status
parse(const char *text, size_t width, struct rows *rows)
{
    struct millrace_buffer buffer = {0};

    assert_true(millrace_buffer_append_string(&buffer, text));

    const enum millrace_status status = rows_parse(rows, &buffer, width);
    millrace_buffer_release(&buffer);
    return status;
}

static void
cells_are_unescaped(void **state)
{
    struct rows rows = {0};

    (void)state;
    assert_int_equal(parse("a\\tb\\n\\\\\t\n\\'\\0x\t-12\\\n", 2, &rows), MILLRACE_OK);
    assert_int_equal(rows.count, 2);
    assert_string_equal(rows_at(&rows, 0)[0].data, "a\tb\n\\");
    assert_int_equal(rows_at(&rows, 0)[1].length, 0);
    assert_int_equal(rows_at(&rows, 1)[0].length, 3);
    assert_memory_equal(rows_at(&rows, 1)[0].data, "'\0x", 3);
    assert_int_equal(rows_integer(rows_at(&rows, 1)[1]), -12);
    rows_release(&rows);
}

static void
other_text_is_not_rows(void **state)
{
    static const char *const texts[] = {"Ok.\n", "a\tb", "a\tb\tc\n", "a\tb\nCode: 241.\n"};
    struct rows rows = {0};

    (void)state;
    for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++)
        assert_int_equal(parse(texts[i], 2, &rows), MILLRACE_INVALID);
}

static enum millrace_status
explain(struct http_reply reply, const char *text, struct millrace_error *error)
{
    static const struct address address = {.label = "http://host:8123"};
    struct http_request request = {.address = &address, .reply = reply};

    assert_true(millrace_buffer_append_string(&request.reply.text, text));

    const enum millrace_status status = failure_explain(&request, "insert", error);
    millrace_buffer_release(&request.reply.text);
    return status;
}

static void
each_failure_has_its_class_and_remedy(void **state)
{
    static const struct {
        struct http_reply reply;
        const char *text;
        enum millrace_status status;
        const char *says;
    } cases[] = {
        {{.status = 200, .exception = 209}, "", MILLRACE_TRANSIENT, "code 209"},
        {{.status = 200}, "Code: 241. DB::Exception: Full.\n", MILLRACE_TRANSIENT, "Full."},
        {{.status = 500, .exception = 469}, "Code: 252. Exception", MILLRACE_BAD_RECORD, "insert"},
        {{.status = 404, .exception = 60}, "", MILLRACE_BLOCKED, "create the table"},
        {{.status = 500, .exception = 53}, "", MILLRACE_BLOCKED, "mend"},
        {{.status = 503, .exception = 12345}, "", MILLRACE_BLOCKED, "mend"},
        {{.status = 502}, "<html>\n  Bad</html>", MILLRACE_TRANSIENT, "<html> Bad"},
        {{.status = 429}, "", MILLRACE_TRANSIENT, "429"},
        {{.status = 301}, "", MILLRACE_BLOCKED, "redirects"},
        {{.status = 413}, "", MILLRACE_BLOCKED, "size"},
        {{.status = 200}, "Welcome", MILLRACE_BLOCKED, "HTTP interface"},
        {{.ending = HTTP_BROKEN, .outcome.result = CURLE_COULDNT_RESOLVE_HOST},
         "",
         MILLRACE_TRANSIENT,
         "http://host:8123"},
        {{.ending = HTTP_BROKEN, .outcome.result = CURLE_PEER_FAILED_VERIFICATION},
         "",
         MILLRACE_BLOCKED,
         "ca_file"},
        {{.ending = HTTP_BROKEN, .outcome.result = CURLE_SEND_ERROR, .exception = 516},
         "",
         MILLRACE_BLOCKED,
         "password"},
    };
    struct millrace_error error;

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        if (explain(cases[i].reply, cases[i].text, &error) != cases[i].status ||
            strstr(error.message, cases[i].says) == NULL)
            fail_msg("case %zu: %s", i, error.message);
    }
}

static void
the_java_connectors_retryable_codes_are_transient(void **state)
{
    static const int codes[] = {3,   107, 159, 164, 202, 203, 209, 210,
                                241, 242, 252, 285, 319, 425, 999};
    struct millrace_error error;

    (void)state;
    for (size_t i = 0; i < sizeof codes / sizeof codes[0]; i++) {
        const struct http_reply reply = {.status = 500, .exception = codes[i]};

        assert_int_equal(explain(reply, "", &error), MILLRACE_TRANSIENT);
    }
}

static void
a_long_exception_leaves_room_for_the_remedy(void **state)
{
    char text[3002] = "x";
    struct millrace_error error;

    (void)state;
    for (size_t i = 1; i < sizeof text - 1; i += 2) {
        text[i] = '\xC3';
        text[i + 1] = '\xA9';
    }
    (void)explain((struct http_reply){.status = 403, .exception = 497}, text, &error);
    assert_non_null(strstr(error.message, "\xC3\xA9; GRANT"));
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_unescaped),
        cmocka_unit_test(other_text_is_not_rows),
        cmocka_unit_test(each_failure_has_its_class_and_remedy),
        cmocka_unit_test(the_java_connectors_retryable_codes_are_transient),
        cmocka_unit_test(a_long_exception_leaves_room_for_the_remedy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
