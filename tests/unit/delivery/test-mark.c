/* The stored form of a mark.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/checksum.h"
#include "delivery/mark.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define ID "00c0ffee0123456789abcdef00000001"
#define NEW_YEAR_MS INT64_C(1767225600123)
#define LONGEST_RANGE "2147483647-9223372036854775806-9223372036854775806-g9223372036854775807"

/* Notes like these are in users' brokers. Add examples, but never change or remove one. */
static const struct {
    const char *note;
    struct mark mark;
} frozen[] = {
    {"millrace/1 " ID " 1500 9e3779b97f4a7c15 1767225600123 0",
     {{ID}, 1500, UINT64_C(0x9e3779b97f4a7c15), INT64_C(1767225600123), 0, false}},
    {"millrace/1 " ID " 4294967296 10 10 feedfacecafef00d",
     {{ID}, INT64_C(4294967296), 16, 10, UINT64_C(0xfeedfacecafef00d), false}},
    {"millrace/1 00000000000000000000000000000000 1 0 0 0",
     {{"00000000000000000000000000000000"}, 1, 0, 0, 0, false}},
    {"millrace/1 ffffffffffffffffffffffffffffffff 9223372036854775807 ffffffffffffffff "
     "9223372036854775807 ffffffffffffffff",
     {{"ffffffffffffffffffffffffffffffff"}, INT64_MAX, UINT64_MAX, INT64_MAX, UINT64_MAX, false}},
    {"millrace/range-1 3-100-599 600 ff 1767225600123 0",
     {{"3-100-599"}, 600, 255, INT64_C(1767225600123), 0, true}},
    {"millrace/range-1 " LONGEST_RANGE " 9223372036854775807 ffffffffffffffff "
     "9223372036854775807 ffffffffffffffff",
     {{LONGEST_RANGE}, INT64_MAX, UINT64_MAX, INT64_MAX, UINT64_MAX, true}},
};

static void
expect_kind(const char *const *notes, size_t count, enum note_kind kind)
{
    for (size_t i = 0; i < count; i++) {
        struct mark mark;

        if (mark_parse(notes[i], &mark) != kind)
            fail_msg("<%s> is taken for another kind of note", notes[i]);
    }
}

static void
frozen_notes_are_read(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(frozen); i++) {
        const struct mark *const expected = &frozen[i].mark;
        struct mark mark;

        memset(&mark, 0x55, sizeof mark);
        assert_int_equal(mark_parse(frozen[i].note, &mark), NOTE_MARK);
        assert_string_equal(mark.id.text, expected->id.text);
        assert_int_equal(mark.end, expected->end);
        assert_int_equal(mark.checksum, expected->checksum);
        assert_int_equal(mark.sealed_ms, expected->sealed_ms);
        assert_int_equal(mark.routing_hash, expected->routing_hash);
        assert_int_equal(mark.ranged, expected->ranged);
    }
}

/* So that an earlier release can take over after a downgrade. */
static void
marks_are_written_in_the_frozen_form(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(frozen); i++) {
        char note[MARK_NOTE_SIZE];

        mark_format(&frozen[i].mark, note);
        assert_string_equal(note, frozen[i].note);
    }
}

/* Were one to change, a batch left unfinished before an upgrade could not be replayed after it. */
static void
checksums_are_frozen(void **state)
{
    char bytes[1000];
    const char *const key = bytes;
    const char *const value = bytes + 100;
    const struct {
        int64_t timestamp_ms;
        struct millrace_text key;
        struct millrace_text value;
        uint64_t checksum;
    } cases[] = {
        {NEW_YEAR_MS, {NULL, 0}, {NULL, 0}, UINT64_C(0x3b6c63ca3d552154)},
        {NEW_YEAR_MS, {key, 3}, {value, 0}, UINT64_C(0x41a73bdd864c87db)},
        {NEW_YEAR_MS, {NULL, 0}, {value, 1}, UINT64_C(0xa7f364812c0f5d30)},
        {MILLRACE_NO_TIMESTAMP, {key, 3}, {value, 40}, UINT64_C(0x8f04670877ae2712)},
        {NEW_YEAR_MS, {key, 3}, {value, 128}, UINT64_C(0x3fd5568dbbc87365)},
        {NEW_YEAR_MS, {key, 3}, {value, 129}, UINT64_C(0x039d91fa9c384844)},
        {NEW_YEAR_MS, {key, 3}, {value, 900}, UINT64_C(0x26438c14fdb8f812)},
        {NEW_YEAR_MS, {key, 3}, {NULL, 0}, UINT64_C(0xc0a1f8c0010b705a)},
        {NEW_YEAR_MS, {key, 200}, {NULL, 0}, UINT64_C(0x97cb92aff2812e62)},
    };

    (void)state;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i % 251);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct millrace_message message = {
            .timestamp_ms = cases[i].timestamp_ms, .key = cases[i].key, .value = cases[i].value};

        assert_int_equal(message_checksum(&message), cases[i].checksum);
    }
}

static void
foreign_notes_are_no_marks(void **state)
{
    static const char *const notes[] = {
        "",
        "millrace",
        "millrace-ui checkpoint",
        "Millrace/1 " ID " 1 0 0 0",
        " millrace/1 " ID " 1 0 0 0",
        "AgAAAYzLdX1g",
        "{\"owner\":\"millrace/1\"}",
        "\xff\xfe",
    };
    struct mark mark;

    (void)state;
    expect_kind(notes, COUNT(notes), NOTE_NO_MARK);
    assert_int_equal(mark_parse(NULL, &mark), NOTE_NO_MARK);
}

static void
other_versions_are_unreadable(void **state)
{
    static const char *const notes[] = {
        "millrace/2 " ID " 1 0 0 0", "millrace/10 " ID " 1 0 0 0", "millrace/1.1 " ID " 1 0 0 0",
        "millrace/0 " ID " 1 0 0 0", "millrace/2:AAECAw==",
    };

    (void)state;
    expect_kind(notes, COUNT(notes), NOTE_UNREADABLE);
}

static void
damaged_notes_are_unreadable(void **state)
{
    static const char *const notes[] = {
        "millrace/1 c0ffee 1 0 0 0",
        "millrace/1 " ID "0 1 0 0 0",
        "millrace/1 00C0FFEE0123456789ABCDEF00000001 1 0 0 0",
        "millrace/1  " ID " 1 0 0 0",
        "millrace/1 " ID "  1 0 0 0",
        "millrace/1 " ID "\t1 0 0 0",
        "millrace/1 " ID " 1 0 0 0 0",
        "millrace/1 " ID " 1 0 0 0 ",
        "millrace/1 " ID " 1 0 0 0\n",
        "millrace/1 " ID " -1 0 0 0",
        "millrace/1 " ID " +1 0 0 0",
        "millrace/1 " ID " 1a 0 0 0",
        "millrace/1 " ID " a 0 0 0",
        "millrace/1 " ID " 1 0x1f 0 0",
        "millrace/1 " ID " 1 1F 0 0",
        "millrace/1 " ID " 1 0 1.5 0",
        "millrace/1 " ID " 9223372036854775808 0 0 0",
        "millrace/1 " ID " 18446744073709551617 0 0 0",
        "millrace/1 " ID " 1 10000000000000000 0 0",
        "millrace/1 " ID " 1 0 9223372036854775808 0",
        "millrace/1 " ID " 1 0 0 10000000000000000",
    };

    (void)state;
    expect_kind(notes, COUNT(notes), NOTE_UNREADABLE);
}

/* Each is a copy of its exact size, so that a sanitizer sees any read past the end. */
static void
notes_cut_short_are_unreadable(void **state)
{
    const char *const whole = frozen[0].note;

    (void)state;
    for (size_t length = strlen("millrace/"); length < strlen(whole); length++) {
        char *const note = strndup(whole, length);

        assert_non_null(note);
        expect_kind((const char *const[]){note}, 1, NOTE_UNREADABLE);
        free(note);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frozen_notes_are_read),
        cmocka_unit_test(marks_are_written_in_the_frozen_form),
        cmocka_unit_test(checksums_are_frozen),
        cmocka_unit_test(foreign_notes_are_no_marks),
        cmocka_unit_test(other_versions_are_unreadable),
        cmocka_unit_test(damaged_notes_are_unreadable),
        cmocka_unit_test(notes_cut_short_are_unreadable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
