/* Tests blocks: savepoints, counts, statements and the wording of refusals.
 * SPDX-License-Identifier: Apache-2.0 */
#include "mixture.h"

#include <inttypes.h>
#include <stdio.h>

static void
write_record(struct millrace_buffer *message, uint64_t *seed, bool bad)
{
    append(message, "{\"id\":1");
    for (uint32_t count = random_below(seed, 6); count > 0; count--) {
        append(message, ",");
        append(message, good_fields[random_below(seed, MILLRACE_COUNT(good_fields))]);
    }
    if (bad) {
        append(message, ",");
        append(message, bad_fields[random_below(seed, MILLRACE_COUNT(bad_fields))]);
    }
    append(message, "}");
}

/* `tried` also meets refused and undone messages, and ever new generations. */
static void
fill_both(struct table *tried, struct table *spared, uint64_t *seed)
{
    struct millrace_buffer message = {0};

    for (uint32_t count = 1 + random_below(seed, 30); count > 0; count--) {
        const uint32_t fate = count == 1 ? 2 : random_below(seed, 4);

        message.length = 0;
        for (uint32_t more = random_below(seed, 3); more > 0; more--)
            write_record(&message, seed, false);
        write_record(&message, seed, fate == 0);
        assert_int_equal(table_append(tried, message.data),
                         fate == 0 ? MILLRACE_BAD_RECORD : MILLRACE_OK);
        if (fate <= 1)
            native_block_undo(tried->block);
        else
            assert_int_equal(table_append(spared, message.data), MILLRACE_OK);
    }
    millrace_buffer_release(&message);
}

static void
packing_leaves_no_trace(void **state)
{
    struct table packed;
    struct table plain;
    struct native_insert insert;
    uint64_t seed = 5;

    (void)state;
    table_open(&packed, mixture_columns, NULL);
    table_open(&plain, mixture_columns, NULL);
    for (int batch = 0; batch < 2; batch++) {
        while (native_block_rows(plain.block) < 50000) {
            fill_both(&packed, &plain, &seed);
            native_block_pack(packed.block);
        }

        const struct millrace_text expected = table_bytes(&plain);
        assert_true(millrace_text_equal(table_bytes(&packed), expected));
        assert_int_equal(native_block_finish(packed.block, &insert, &packed.error), MILLRACE_OK);
        assert_true(insert.pack_count > 20);
        native_block_clear(packed.block);
        native_block_clear(plain.block);
    }
    table_close(&packed);
    table_close(&plain);
}

/* Runs of every length and each number of changing bytes, on both sides of what words.c takes. */
static void
packed_numbers_come_back(void **state)
{
    struct table packed;
    struct table plain;
    char message[64];
    uint64_t seed = 7;

    (void)state;
    table_open_single(&packed, "UInt64");
    table_open_single(&plain, "UInt64");
    for (uint32_t bits = 0; bits <= 40; bits += 4) {
        for (uint32_t rows = 6000 + random_below(&seed, 12000); rows > 0; rows--) {
            const uint64_t noise = (uint64_t)random_below(&seed, 1 << 20) << 20 | rows;

            (void)snprintf(message, sizeof message, "{\"v\":%" PRIu64 "}",
                           UINT64_C(0x0123450000000000) | noise >> (40 - bits));
            assert_int_equal(table_append(&packed, message), MILLRACE_OK);
            assert_int_equal(table_append(&plain, message), MILLRACE_OK);
        }
        native_block_pack(packed.block);
    }

    const struct millrace_text expected = table_bytes(&plain);
    assert_true(millrace_text_equal(table_bytes(&packed), expected));
    table_close(&packed);
    table_close(&plain);
}

static void
undone_messages_leave_no_trace(void **state)
{
    static const char both_ignored[] = "{\"spare\":0,\"pair\":{\"e\":1,\"spare\":0}}";
    struct table tried;
    struct table spared;
    uint64_t seed = 3;

    (void)state;
    table_open(&tried, mixture_columns, NULL);
    table_open(&spared, mixture_columns, NULL);
    tried.workspace->lasting_limit = 8 << 10;
    /* So that both list the ignored fields in one order. */
    assert_int_equal(table_append(&tried, both_ignored), MILLRACE_OK);
    assert_int_equal(table_append(&spared, both_ignored), MILLRACE_OK);

    const uint64_t generation = tried.workspace->generation;
    for (size_t round = 0; round < 500; round++) {
        fill_both(&tried, &spared, &seed);
        assert_int_equal(native_block_rows(tried.block), native_block_rows(spared.block));
        assert_string_equal(table_counts(&tried), table_counts(&spared));
        assert_string_equal(table_statement(&tried), table_statement(&spared));
        assert_true(millrace_text_equal(table_bytes(&tried), table_bytes(&spared)));
        assert_string_equal(table_counts(&tried), table_counts(&spared));

        native_block_clear(tried.block);
        assert_int_equal(native_block_bytes(tried.block), 0);
        native_block_free(spared.block);
        spared.block = native_block_new(spared.writer);
    }
    assert_true(tried.workspace->generation > generation);
    table_close(&tried);
    table_close(&spared);
}

static void
knows_its_size(void **state)
{
    struct millrace_buffer message = {0};
    struct table table;
    uint64_t seed = 4;

    (void)state;
    table_open(&table, mixture_columns, NULL);
    for (size_t i = 0; i < 2000; i++) {
        message.length = 0;
        write_record(&message, &seed, false);
        assert_int_equal(table_append(&table, message.data), MILLRACE_OK);
    }

    const size_t estimate = native_block_bytes(table.block);
    const size_t size = table_bytes(&table).length;
    assert_in_range(estimate, size - size / 8, size);
    millrace_buffer_release(&message);
    table_close(&table);
}

static void
counts_zeros_and_ignored_fields(void **state)
{
    static const struct test_column columns[] = {
        {.name = "a", .type = "Int8"},
        {.name = "b", .type = "Nullable(Int8)"},
        {"c", "Int8", "DEFAULT", "1"},
        {"d", "Int8", "MATERIALIZED", "1"},
        {.name = "t", .type = "Tuple(x Int8, y Int8)"},
        {0},
    };
    struct table table;
    char message[64];

    (void)state;
    table_open(&table, columns, NULL);
    assert_int_equal(table_append(&table, "{\"a\":0,\"d\":1}{\"a\":null,\"d\":1}"), MILLRACE_OK);
    assert_int_equal(table_append(&table, "{\"t\":{\"x\":1,\"z\":1}}{\"a\":\"\"}"), MILLRACE_OK);
    assert_string_equal(table_counts(&table), "zeros a=3; zeros t=4; ignored d=2; ignored t.z=1; ");

    for (int i = 0; i < 300; i++) {
        (void)snprintf(message, sizeof message, "{\"a\":1,\"key%d\":1}", i);
        assert_int_equal(table_append(&table, message), MILLRACE_OK);
    }
    assert_contains(table_counts(&table), "ignored key253=1; ignored (others)=46; ");
    table_close(&table);
}

static void
add_optional_keys(struct millrace_buffer *message, uint64_t *seed)
{
    const char *separator = "{";

    for (int key = 0; key < 20; key++) {
        if (key == 19 || random_below(seed, 2) == 0) {
            assert_true(millrace_buffer_printf(message, "%s\"k%d\":1", separator, key));
            separator = ",";
        }
    }
    append(message, "}");
}

/* The decoder gives objects with ever different keys one shape, whose other fields are ABSENT. */
static void
goes_by_the_keys_that_an_object_has(void **state)
{
    static const struct {
        const char *name;
        const char *type;
        const char *before;
        const char *after;
    } places[] = {
        {"k3", "Int8", "", ""},
        {"v", "Tuple(k3 Int8)", "{\"v\":", "}"},
        {"v", "Tuple()", "{\"v\":", "}"},
        {"v", "Variant(Map(String, Int8), Tuple(k3 Int8))", "{\"v\":", "}"},
        {"v.k3", "Array(Int8)", "{\"v\":[", "]}"},
    };
    static const char *const objects[] = {"{}", "{\"k3\":1}", "{\"k4\":1}", "{\"k3\":null}"};
    struct millrace_buffer message = {0};
    uint64_t seed = 5;

    (void)state;
    for (size_t place = 0; place < MILLRACE_COUNT(places); place++) {
        const struct test_column columns[] = {
            {.name = places[place].name, .type = places[place].type}, {0}};
        struct table seasoned;
        struct table fresh;

        table_open(&seasoned, columns, NULL);
        table_open(&fresh, columns, NULL);
        for (size_t i = 0; i < 2000; i++) {
            message.length = 0;
            append(&message, places[place].before);
            add_optional_keys(&message, &seed);
            append(&message, places[place].after);
            (void)table_append(&seasoned, message.data);
        }
        native_block_clear(seasoned.block);
        for (size_t i = 0; i < MILLRACE_COUNT(objects); i++) {
            message.length = 0;
            assert_true(millrace_buffer_printf(&message, "%s%s%s", places[place].before, objects[i],
                                               places[place].after));

            const enum millrace_status status = table_append(&fresh, message.data);
            assert_int_equal(table_append(&seasoned, message.data), status);
            if (status != MILLRACE_OK)
                assert_string_equal(seasoned.error.message, fresh.error.message);
        }
        assert_true(millrace_text_equal(table_bytes(&seasoned), table_bytes(&fresh)));
        assert_string_equal(table_counts(&seasoned), table_counts(&fresh));
        table_close(&seasoned);
        table_close(&fresh);
    }
    millrace_buffer_release(&message);
}

static void
selects_only_where_defaults_need_it(void **state)
{
    static const struct test_column columns[] = {
        {.name = "_v0", .type = "Int8"},
        {"a`", "Int8", "DEFAULT", "1"},
        {"list", "Array(Int8)", "DEFAULT", "[m]"},
        {"m", "Int8", "MATERIALIZED", "raw + 1"},
        {"raw", "Int8", "EPHEMERAL", "defaultValueOfTypeName('Int8')"},
        {.name = "unused", .type = "Int8"},
        {0},
    };
    struct table table;

    (void)state;
    table_open(&table, columns, NULL);
    assert_int_equal(table_append(&table, "{\"_v0\":7,\"list\":null}{\"a`\":8}"), MILLRACE_OK);
    assert_string_equal(table_statement(&table), "(`_v0`, `a\\``) FORMAT Native");
    assert_true(millrace_text_equal(table_bytes(&table), TEXT("\2\2\3_v0\4Int8\7\0"
                                                              "\2a`\16Nullable(Int8)\1\0\0\10")));
    native_block_clear(table.block);
    assert_int_equal(table_append(&table, "{\"_v0\":7}{\"list\":[]}"), MILLRACE_OK);
    assert_string_equal(
        table_statement(&table),
        "(`_v0`, `list`) WITH _v0_ AS `_v0`, if(_d2, CAST([m], 'Array(Int8)'), _v2) AS `list`, "
        "CAST(raw + 1, 'Int8') AS `m`, defaultValueOfTypeName('Int8') AS `raw` "
        "SELECT `_v0`, `list` FROM input('_v0_ Int8, _v2 Array(Int8), _d2 UInt8') FORMAT Native");
    table_close(&table);
}

static void
selects_where_one_default_builds_on_another(void **state)
{
    static const struct test_column columns[] = {
        {"a", "Int8", "DEFAULT", "1"},
        {"b", "Int8", "DEFAULT", "a + 1"},
        {0},
    };
    struct table table;

    (void)state;
    table_open(&table, columns, NULL);
    assert_int_equal(table_append(&table, "{\"a\":5}{\"a\":5,\"b\":5}"), MILLRACE_OK);
    assert_string_equal(table_statement(&table), "(`a`, `b`) FORMAT Native");
    assert_int_equal(table_append(&table, "{\"b\":5}"), MILLRACE_OK);
    assert_contains(table_statement(&table), "FROM input(");
    table_close(&table);
}

static void
names_field_value_and_reason(void **state)
{
    static const char *const cases[][4] = {
        {"Array(Tuple(price UInt8))", "{\"v\":[{\"price\":1},{\"price\":256}]}", "v[1].price",
         "256 does not fit UInt8: it is out of range"},
        {"Map(String, Date)", "{\"v\":{\"k\":\"2200-01-01\"}}", "v.k",
         "\"2200-01-01\" does not fit Date: it lies outside 1970-01-01 to 2149-06-06"},
        {"Map(Int8, Int8)", "{\"v\":{\"k\":1}}", "v", "the key \"k\" does not fit Int8"},
        {"DateTime64(6)", "{\"v\":1700000000123}", "v", "time_units = [\"v=ms\"]"},
        {"DateTime64(3)", "{\"v\":\"2300-01-01\"}", "v", "to 2299-12-31T23:59:59.999Z"},
        {"DateTime64(9)", "{\"v\":\"2263-01-01\"}", "v", "to 2262-04-11T23:47:16.854775807Z"},
        {"DateTime", "{\"v\":1700000000123}", "v", "say which in time_units"},
        {"Enum8('a' = 1)", "{\"v\":null}", "v", "has no zero"},
        {"JSON(a.b UInt8)", "{\"v\":{\"a\":{\"b\":-1}}}", "v.a.b", "-1 does not fit UInt8"},
        {"Int8", "{\"schema\":1,\"payload\":2}", "", "(its fields: \"schema\", \"payload\")"},
        {"Int8", "5", "", "5 is not a record"},
    };

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        struct table table;

        table_open_single(&table, cases[i][0]);
        assert_int_equal(table_append(&table, cases[i][1]), MILLRACE_BAD_RECORD);
        assert_string_equal(table.error.field, cases[i][2]);
        assert_contains(table.error.message, cases[i][3]);
        table_close(&table);
    }
}

static void
blocks_only_when_it_has_to(void **state)
{
    static const struct test_column columns[] = {
        {.name = "state", .type = "AggregateFunction(uniq, String)"},
        {.name = "at", .type = "DateTime('Nowhere/Town')"},
        {0},
    };
    struct table table;

    (void)state;
    table_open(&table, columns, NULL);
    assert_int_equal(table_append(&table, "{\"state\":null,\"at\":\"2025-03-14T00:00:00Z\"}"),
                     MILLRACE_OK);
    assert_int_equal(table_append(&table, "{\"state\":1}"), MILLRACE_BLOCKED);
    assert_contains(table.error.message, "AggregateFunction(uniq, String), which millrace cannot");
    assert_int_equal(table_append(&table, "{\"at\":\"2025-03-14\"}"), MILLRACE_BLOCKED);
    assert_contains(table.error.message, "Nowhere/Town");
    assert_string_equal(table_statement(&table), "(`at`) FORMAT Native");
    table_close(&table);
}

static void
checks_options(void **state)
{
    const struct native_column_option wrong = {"at", "qq'"};
    struct millrace_error error;

    (void)state;
    assert_int_equal(
        native_options_check(&(struct native_options){.time_units = &wrong, .time_unit_count = 1},
                             &error),
        MILLRACE_INVALID);
    assert_string_equal(error.field, "time_units");
    assert_int_equal(
        native_options_check(
            &(struct native_options){.time_formats = &wrong, .time_format_count = 1}, &error),
        MILLRACE_INVALID);
    assert_string_equal(error.field, "time_formats");
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(undone_messages_leave_no_trace),
        cmocka_unit_test(packing_leaves_no_trace),
        cmocka_unit_test(packed_numbers_come_back),
        cmocka_unit_test(knows_its_size),
        cmocka_unit_test(counts_zeros_and_ignored_fields),
        cmocka_unit_test(goes_by_the_keys_that_an_object_has),
        cmocka_unit_test(selects_only_where_defaults_need_it),
        cmocka_unit_test(selects_where_one_default_builds_on_another),
        cmocka_unit_test(names_field_value_and_reason),
        cmocka_unit_test(blocks_only_when_it_has_to),
        cmocka_unit_test(checks_options),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
