/* Tests the values that only formats with a schema have. Each must be stored just as some JSON is,
 * whose encoding the integration tests hold against a server.
 * SPDX-License-Identifier: Apache-2.0 */
#include "table.h"

#include <math.h>

#define UUID_BYTES "\x00\x11\x22\x33\x44\x55\x66\x77\x88\x99\xaa\xbb\xcc\xdd\xee\xff"
#define UUID_JSON "\"00112233-4455-6677-8899-aabbccddeeff\""

static struct millrace_value
real(enum millrace_type type, double number)
{
    return (struct millrace_value){.type = (uint8_t)type, .as.real = number};
}

static struct millrace_value
counted(enum millrace_type type, enum millrace_unit unit, int64_t count, uint32_t nanoseconds)
{
    return (struct millrace_value){
        (uint8_t)type, (uint8_t)unit, 0, nanoseconds, {.integer = count}};
}

static struct millrace_value
bytes(struct millrace_text text)
{
    return millrace_value_borrow(MILLRACE_TYPE_BYTES, text);
}

static struct millrace_value
map(struct millrace_value *items, uint32_t pairs)
{
    return (struct millrace_value){.type = MILLRACE_TYPE_MAP, .length = pairs, .as.items = items};
}

static struct millrace_value
choice(struct millrace_choice *taken)
{
    return (struct millrace_value){.type = MILLRACE_TYPE_UNION, .as.choice = taken};
}

static void
assert_same(const char *type, struct millrace_value value, const char *json)
{
    struct table typed;
    struct table plain;

    table_open_single(&typed, type);
    table_open_single(&plain, type);
    if (table_append_value(&typed, value) != MILLRACE_OK)
        fail_msg("%s", typed.error.message);
    assert_int_equal(table_append_value(&plain, table_decode(&plain, json)), MILLRACE_OK);
    if (!millrace_text_equal(table_bytes(&typed), table_bytes(&plain)))
        fail_msg("in %s, %s differs from %s", type, millrace_value_excerpt(&value).text, json);
    table_close(&typed);
    table_close(&plain);
}

static void
assert_refused(const char *type, struct millrace_value value, const char *reason)
{
    struct table table;

    table_open_single(&table, type);
    assert_int_equal(table_append_value(&table, value), MILLRACE_BAD_RECORD);
    assert_contains(table.error.message, reason);
    table_close(&table);
}

static void
assert_ends_with(const char *type, struct millrace_value value, struct millrace_text ending)
{
    struct table table;

    table_open_single(&table, type);
    assert_int_equal(table_append_value(&table, value), MILLRACE_OK);

    const struct millrace_text block = table_bytes(&table);
    assert_true(block.length >= ending.length);
    assert_memory_equal(block.data + block.length - ending.length, ending.data, ending.length);
    table_close(&table);
}

static void
stores_floats(void **state)
{
    (void)state;
    assert_same("Decimal(9, 2)", real(MILLRACE_TYPE_FLOAT64, 0.29), "0.29");
    assert_same("Decimal(18, 10)", real(MILLRACE_TYPE_FLOAT32, (double)0.1F), "0.1");
    assert_same("Int64", real(MILLRACE_TYPE_FLOAT32, 0x1p40), "1099511627776");
    assert_same("Int128", real(MILLRACE_TYPE_FLOAT64, -0x1.8p70), "-1770887431076116955136");
    assert_same("Float32", real(MILLRACE_TYPE_FLOAT64, 0.1), "0.1");
    assert_same("BFloat16", real(MILLRACE_TYPE_FLOAT64, -HUGE_VAL), "\"-inf\"");
    assert_same("String", real(MILLRACE_TYPE_FLOAT32, (double)0.1F), "0.1");
    assert_same("DateTime64(3)", real(MILLRACE_TYPE_FLOAT64, 1700000000.123), "1700000000123");
    assert_refused("Int8", real(MILLRACE_TYPE_FLOAT64, 1.5), "not a whole number");
    assert_refused("Int64", real(MILLRACE_TYPE_FLOAT64, 0x1p63), "out of range");
    assert_refused("Int64", real(MILLRACE_TYPE_FLOAT64, (double)NAN), "not a number");
    assert_refused("Float32", real(MILLRACE_TYPE_FLOAT64, 1e39), "out of range");
    assert_refused("Decimal(9, 2)", real(MILLRACE_TYPE_FLOAT64, HUGE_VAL), "not a finite");
}

static void
stores_decimals(void **state)
{
    const struct millrace_decimal digits = {.magnitude = {12340}, .scale = 3, .negative = true};
    const struct millrace_decimal round = {.magnitude = {7}, .scale = -2};
    const struct millrace_value fraction = {.type = MILLRACE_TYPE_DECIMAL, .as.decimal = &digits};
    const struct millrace_value whole = {.type = MILLRACE_TYPE_DECIMAL, .as.decimal = &round};

    (void)state;
    assert_same("Decimal(3, 1)", fraction, "-12.3");
    assert_same("Decimal(76, 70)", fraction, "-12.34");
    assert_same("Float64", fraction, "-12.34");
    assert_same("String", fraction, "-12.340");
    assert_same("UInt16", whole, "700");
    assert_same("JSON(a Decimal(9, 3))",
                map((struct millrace_value[]){bytes(TEXT("a")), fraction}, 1), "{\"a\":-12.340}");
    assert_ends_with("Dynamic(max_types=0)", whole,
                     TEXT("\x1C\x4C\x00\xBC\x02\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
                          "\0\0\0\0"));
    assert_refused("Decimal(3, 2)", fraction, "too many digits");
    assert_refused("Int8", fraction, "not a whole number");
}

static void
keeps_the_digits_of_a_decimal_in_json(void **state)
{
    struct millrace_decimal digits = {.magnitude = {UINT64_C(1500000000000000000)}, .scale = 18};
    struct millrace_value pair[] = {bytes(TEXT("a")),
                                    {.type = MILLRACE_TYPE_DECIMAL, .as.decimal = &digits}};

    (void)state;
    assert_same("JSON", map(pair, 1), "{\"a\":1.500000000000000000}");
    digits.magnitude[0]++;
    assert_refused("JSON", map(pair, 1), "would lose digits");
    assert_same("JSON(a Decimal(38, 18))", map(pair, 1), "{\"a\":1.500000000000000001}");
    digits.scale = 0;
    assert_same("JSON", map(pair, 1), "{\"a\":1500000000000000001}");
    digits.scale = 400;
    assert_refused("JSON", map(pair, 1), "would lose digits");
}

static void
stores_times(void **state)
{
    const struct millrace_value moment =
        counted(MILLRACE_TYPE_TIMESTAMP, MILLRACE_MILLISECONDS, 1700000000123, 456789);
    const struct millrace_value day = counted(MILLRACE_TYPE_DATE, MILLRACE_SECONDS, 20000, 0);
    const struct millrace_value time =
        counted(MILLRACE_TYPE_TIME, MILLRACE_MILLISECONDS, 3723004, 0);

    (void)state;
    assert_same("DateTime64(9)", moment, "\"2023-11-14T22:13:20.123456789Z\"");
    assert_same("DateTime('Asia/Tokyo')", moment, "1700000000");
    assert_same("Date", moment, "\"2023-11-14\"");
    assert_same("Int64", moment, "1700000000123");
    assert_same("DateTime64(3)", counted(MILLRACE_TYPE_TIMESTAMP, MILLRACE_MICROSECONDS, -1, 0),
                "-1");
    assert_same("Date32", day, "\"2024-10-04\"");
    assert_same("DateTime('Asia/Tokyo')", day, "\"2024-10-04 00:00:00\"");
    assert_same("Time64(6)", time, "\"01:02:03.004\"");
    assert_same("Int32", time, "3723004");
    assert_same("Variant(Date, DateTime, DateTime64(3), Int64)", moment,
                "\"2023-11-14T22:13:20.123Z\"");
    assert_same("Tuple(nano Nullable(Int32), seconds Int64)",
                counted(MILLRACE_TYPE_DURATION, MILLRACE_NANOSECONDS, -1000000500, 0), "[-500,-1]");
    assert_refused("DateTime", time, "not an existing date");
    assert_refused("Date", counted(MILLRACE_TYPE_DATE, MILLRACE_SECONDS, INT64_MAX, 0), "outside");
    assert_refused("DateTime64(9)",
                   counted(MILLRACE_TYPE_TIMESTAMP, MILLRACE_SECONDS, INT64_MIN, 0), "outside");
}

static void
stores_raw_bytes(void **state)
{
    const struct millrace_value uuid = {.type = MILLRACE_TYPE_UUID, .as.text = UUID_BYTES};

    (void)state;
    assert_same("UUID", uuid, UUID_JSON);
    assert_same("String", uuid, UUID_JSON);
    assert_same("FixedString(36)", uuid, UUID_JSON);
    assert_ends_with("FixedString(16)", uuid, TEXT(UUID_BYTES));
    assert_same("UUID", bytes(TEXT(UUID_BYTES)), UUID_JSON);
    assert_same("IPv4", bytes(TEXT("\xc0\x00\x02\x01")), "\"192.0.2.1\"");
    assert_same("IPv6", bytes(TEXT(UUID_BYTES)), "\"11:2233:4455:6677:8899:aabb:ccdd:eeff\"");
    assert_same("Nullable(UUID)", bytes(TEXT("")), "null");
    assert_refused("IPv4", bytes(TEXT("abcde")), "not an address");
    assert_refused("Int16", bytes(TEXT("12")), "not a number");
}

static void
stores_maps(void **state)
{
    struct millrace_value items[] = {millrace_value_int(7), millrace_value_int(1),
                                     millrace_value_int(7), millrace_value_int(2)};
    struct table table;

    (void)state;
    assert_same("Map(UInt8, String)", map(items, 1), "{\"7\":1}");
    assert_same("Tuple(`7` Int8)", map(items, 2), "[2]");
    assert_same("JSON", map(items, 1), "{\"7\":1}");
    assert_same("Dynamic", map(items, 1), "{\"7\":1}");
    assert_same("Dynamic(max_types=0)", map(items, 1), "{\"7\":1}");
    assert_refused("JSON", map(items, 2), "one path two values");

    const struct millrace_value record = map(items, 1);
    table_open(&table, (const struct test_column[]){{.name = "7", .type = "Int8"}, {0}}, NULL);
    assert_int_equal(native_block_append(table.block, &record, &table.error), MILLRACE_OK);
    assert_true(millrace_text_equal(table_bytes(&table), TEXT("\1\1\0017\4Int8\1")));
    table_close(&table);
}

static void
follows_the_branch_of_a_union(void **state)
{
    static const struct millrace_schema int32 = {.type = MILLRACE_TYPE_INT, .bits = 32};
    static const struct millrace_schema int64 = {.type = MILLRACE_TYPE_INT, .bits = 64};
    static const struct millrace_field branches[] = {{.schema = &int32}, {.schema = &int64}};
    static const struct millrace_schema either = {
        .type = MILLRACE_TYPE_UNION, .members = branches, .member_count = 2};
    struct millrace_choice narrow = {millrace_value_int(8), &either, 0};
    struct millrace_choice wide = {millrace_value_int(8), &either, 1};
    struct millrace_choice null = {millrace_value_of(MILLRACE_TYPE_NULL), NULL, 0};

    (void)state;
    assert_ends_with("Variant(Int32, Int64, Int8)", choice(&narrow), TEXT("\0\10\0\0\0"));
    assert_ends_with("Variant(Int32, Int64, Int8)", choice(&wide), TEXT("\1\10\0\0\0\0\0\0\0"));
    assert_same("Nullable(UInt8)", choice(&wide), "8");
    assert_same("Date", choice(&wide), "8");
    assert_same("String", choice(&wide), "8");
    assert_same("Nullable(String)", choice(&null), "null");
    assert_same("Array(Int8)", choice(&null), "[]");
    assert_refused("UUID", choice(&wide), "8 does not fit UUID");
}

static void
leaves_absent_fields_out(void **state)
{
    static const char *const types[] = {"Map(String, Int8)", "JSON", "Dynamic",
                                        "Dynamic(max_types=0)", "Tuple(a Int8, b Nullable(Int8))"};

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(types); i++) {
        struct table typed;
        struct table plain;

        table_open_single(&typed, types[i]);
        table_open_single(&plain, types[i]);

        const struct millrace_value partial = table_decode(&typed, "{\"b\":2,\"a\":1}");
        partial.as.structure->fields[0] = millrace_value_of(MILLRACE_TYPE_ABSENT);
        assert_int_equal(table_append_value(&typed, partial), MILLRACE_OK);
        assert_int_equal(table_append(&plain, "{\"v\":{\"a\":1}}"), MILLRACE_OK);
        assert_true(millrace_text_equal(table_bytes(&typed), table_bytes(&plain)));
        table_close(&typed);
        table_close(&plain);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stores_floats),
        cmocka_unit_test(stores_decimals),
        cmocka_unit_test(keeps_the_digits_of_a_decimal_in_json),
        cmocka_unit_test(stores_times),
        cmocka_unit_test(stores_raw_bytes),
        cmocka_unit_test(stores_maps),
        cmocka_unit_test(follows_the_branch_of_a_union),
        cmocka_unit_test(leaves_absent_fields_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
