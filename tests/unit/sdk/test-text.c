/* Text, UTF-8, UUIDs and errors.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include <millrace/utf8.h>
#include <millrace/uuid.h>

#include <ctype.h>

static void
test_comparing(void **state)
{
    (void)state;
    assert_true(millrace_text_equal((struct millrace_text){0}, TEXT("")));
    assert_false(millrace_text_equal(TEXT("a\0b"), TEXT("a\0c")));
    assert_true(millrace_text_equal_fold(TEXT("UserID"), TEXT("userid")));
    assert_false(millrace_text_equal_fold(TEXT("["), TEXT("{")));
    assert_false(millrace_text_equal_fold(TEXT("É"), TEXT("é")));
    assert_false(millrace_text_equal_fold(TEXT("id"), TEXT("ids")));
}

/* Hashes are stored, so these must never change. */
static void
test_hashes_are_stable(void **state)
{
    (void)state;
    assert_int_equal(millrace_text_hash(TEXT("orders"), 0), UINT64_C(0x17362FACDBBECA98));
    assert_int_equal(millrace_text_hash(TEXT("orders"), 7), UINT64_C(0x23A5CDC90DB135C8));
}

static void
test_nearest_word(void **state)
{
    static const char *const words[] = {"brokers", "topics", "group"};

    (void)state;
    assert_string_equal(millrace_text_nearest("borkers", words, 3), "brokers");
    assert_string_equal(millrace_text_nearest("TOPIC", words, 3), "topics");
    assert_null(millrace_text_nearest("password", words, 3));
    assert_null(millrace_text_nearest("", words, 3));
}

static void
test_every_character_is_valid(void **state)
{
    char bytes[MILLRACE_UTF8_LONGEST];

    (void)state;
    for (uint32_t point = 0; point <= 0x10FFFF; point++) {
        const size_t length = millrace_utf8_encode(point, bytes);

        assert_int_equal(millrace_utf8_character_length((struct millrace_text){bytes, length}),
                         length);
        assert_int_equal(millrace_utf8_character_length((struct millrace_text){bytes, length - 1}),
                         0);
    }
    assert_text((struct millrace_text){bytes, millrace_utf8_encode(0x1F600, bytes)}, "😀");
    assert_text((struct millrace_text){bytes, millrace_utf8_encode(0xD800, bytes)}, "�");
    assert_text((struct millrace_text){bytes, millrace_utf8_encode(0x110000, bytes)}, "�");
}

static void
test_invalid_utf8(void **state)
{
    static const char *const cases[] = {
        "\x80",
        "\xC1\xBF",
        "\xE0\x9F\xBF",
        "\xED\xA0\x80",
        "\xED\xBF\xBF",
        "\xF0\x8F\xBF\xBF",
        "\xF4\x90\x80\x80",
        "\xF5\x80\x80\x80",
        "\xE2\x82z",
        "\xF0\x9F\x98z",
        "eleven long\xFF and more",
    };

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++)
        assert_false(millrace_utf8_valid(millrace_text_of(cases[i])));
    assert_true(millrace_utf8_valid(TEXT("more than a word: é€😀\0")));
}

static void
test_uuids(void **state)
{
    static const char *const spellings[] = {
        "01234567-89ab-cdef-fedc-ba9876543210",
        "01234567-89AB-CDEF-FEDC-BA9876543210",
        "0123456789abcdefFEDCBA9876543210",
    };
    uint8_t bytes[MILLRACE_UUID_SIZE];
    char text[MILLRACE_UUID_TEXT_LENGTH];

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(spellings); i++) {
        const size_t length = strlen(spellings[i]);

        assert_true(millrace_uuid_parse(millrace_text_of(spellings[i]), bytes));
        assert_memory_equal(bytes,
                            "\x01\x23\x45\x67\x89\xAB\xCD\xEF\xFE\xDC\xBA\x98\x76\x54\x32\x10",
                            sizeof bytes);
        millrace_uuid_format(bytes, text);
        assert_text((struct millrace_text){text, sizeof text}, spellings[0]);
        assert_false(millrace_uuid_parse((struct millrace_text){spellings[i], length - 1}, bytes));

        for (size_t at = 0; at < length; at++) {
            for (int byte = 0; byte < 256; byte++) {
                memcpy(text, spellings[i], length);
                text[at] = (char)byte;
                assert_int_equal(millrace_uuid_parse((struct millrace_text){text, length}, bytes),
                                 spellings[i][at] == '-' ? byte == '-' : isxdigit(byte) != 0);
            }
        }
    }
}

static void
test_error_messages(void **state)
{
    struct millrace_error error;

    (void)state;
    assert_int_equal(millrace_fail_option(&error, "url", "no %s", "host"), MILLRACE_INVALID);
    assert_string_equal(error.field, "url");
    assert_int_equal(millrace_fail(&error, MILLRACE_BLOCKED, "sink: %s", error.message),
                     MILLRACE_BLOCKED);
    assert_string_equal(error.message, "sink: no host");
    assert_string_equal(error.field, "");
    millrace_fail(&error, MILLRACE_FAILED, "%5000d", 1);
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
}

static void
test_error_paths(void **state)
{
    struct millrace_error error = {0};

    (void)state;
    millrace_error_in_field(&error, TEXT("pri\0e"));
    millrace_error_in_item(&error, 2);
    millrace_error_in_field(&error, TEXT("items"));
    millrace_error_in_field(&error, TEXT("order"));
    assert_string_equal(error.field, "order.items[2].pri?e");

    for (size_t i = 0; i < 100; i++)
        millrace_error_in_field(&error, TEXT("outer"));
    assert_int_equal(strlen(error.field), sizeof error.field - 1);
    assert_memory_equal(error.field, "outer.outer.", 12);
}

static void
test_order_and_prefixes(void **state)
{
    static const struct millrace_text sorted[] = {
        {NULL, 0}, {"a", 1}, {"a\0", 2}, {"ab", 2}, {"\xFF", 1}};

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(sorted); i++) {
        for (size_t j = 0; j < MILLRACE_COUNT(sorted); j++) {
            const int order = millrace_text_compare(sorted[i], sorted[j]);
            const bool is_prefix = j == 0 || i == j || (j == 1 && (i == 2 || i == 3));

            assert_true((order < 0) == (i < j) && (order > 0) == (i > j));
            assert_true(millrace_text_starts_with(sorted[i], sorted[j]) == is_prefix);
        }
    }
}

static void
test_rewording_keeps_the_field(void **state)
{
    struct millrace_error error;

    (void)state;
    millrace_fail_option(&error, "key", "cause");
    millrace_error_reword(&error, "%s; remedy", error.message);
    assert_string_equal(error.field, "key");
    assert_string_equal(error.message, "cause; remedy");
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_comparing),          cmocka_unit_test(test_hashes_are_stable),
        cmocka_unit_test(test_nearest_word),       cmocka_unit_test(test_every_character_is_valid),
        cmocka_unit_test(test_invalid_utf8),       cmocka_unit_test(test_uuids),
        cmocka_unit_test(test_error_messages),     cmocka_unit_test(test_error_paths),
        cmocka_unit_test(test_order_and_prefixes), cmocka_unit_test(test_rewording_keeps_the_field),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
