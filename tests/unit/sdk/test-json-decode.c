/* The JSON decoder: what it takes, what it refuses and why, and what it remembers.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include <millrace/memory.h>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

struct bench {
    struct millrace_workspace *workspace;
    struct millrace_json_decoder *decoder;
    struct millrace_buffer text;
    struct millrace_value value;
    struct millrace_error error;
};

struct pair {
    const char *input;
    const char *expected;
};

static int
set_up(void **state)
{
    static struct bench bench;

    bench = (struct bench){.workspace = millrace_workspace_new(ROOMY_LASTING_LIMIT)};
    bench.decoder = millrace_json_decoder_new(bench.workspace, (struct millrace_json_limits){0});
    *state = &bench;
    return bench.workspace == NULL || bench.decoder == NULL;
}

static int
tear_down(void **state)
{
    struct bench *const bench = *state;

    millrace_buffer_release(&bench->text);
    millrace_json_decoder_free(bench->decoder);
    millrace_workspace_free(bench->workspace);
    return 0;
}

static enum millrace_status
decode(struct bench *bench, struct millrace_text text)
{
    millrace_workspace_recycle(bench->workspace);
    return millrace_json_decode(bench->decoder, text, &bench->value, &bench->error);
}

static const struct millrace_value *
accepted(struct bench *bench, const char *text)
{
    if (decode(bench, millrace_text_of(text)) != MILLRACE_OK)
        fail_msg("%.60s: %s", text, bench->error.message);
    return &bench->value;
}

static void
assert_refused(struct bench *bench, const char *text, const char *reason)
{
    if (decode(bench, millrace_text_of(text)) != MILLRACE_BAD_RECORD)
        fail_msg("took %.60s", text);
    assert_contains(bench->error.message, reason);
}

static void
test_valid_texts(void **state)
{
    static const struct pair cases[] = {
        {" \t\r\n{ \"a\" : [ 1 , true , false , null ] , \"b\" : { } } \n",
         "{\"a\":[1,true,false,null],\"b\":{}}"},
        {"\xEF\xBB\xBF[ ]", "[]"},
        {"{\"\":0,\"a\\u0000b\":1}", "{\"\":0,\"a\\u0000b\":1}"},
        {"\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\\"\\\\/\\b\\f\\n\\r\\t\""},
        {"\"\\u0041\\u00e9\\u20AC\\ud83d\\uDE00é€😀\"", "\"Aé€😀é€😀\""},
        {"\"\\ud800|\\udc00|\\ud800\\u0041|\\ud800\\ud83d\\ude00|\\ud800\"", "\"�|�|�A|�😀|�\""},
        {"{\"a\":1,\"b\":2,\"\\u0061\":3,\"c\":4,\"b\":[5]}", "{\"a\":3,\"b\":[5],\"c\":4}"},
        {"{\"a\":{\"a\":{\"a\":1,\"b\":2},\"c\":3}}", "{\"a\":{\"a\":{\"a\":1,\"b\":2},\"c\":3}}"},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        for (int round = 0; round < 3; round++) /* at first unknown, then predicted */
            assert_json(accepted(*state, cases[i].input), cases[i].expected);
    }
}

static void
test_numbers_keep_their_text(void **state)
{
    static const struct {
        const char *text;
        enum millrace_type type;
    } cases[] = {
        {"0", MILLRACE_TYPE_INT},
        {"-1", MILLRACE_TYPE_INT},
        {"999999999999999999", MILLRACE_TYPE_INT},
        {"9223372036854775807", MILLRACE_TYPE_INT},
        {"-9223372036854775808", MILLRACE_TYPE_INT},
        {"9223372036854775808", MILLRACE_TYPE_UINT},
        {"18446744073709551615", MILLRACE_TYPE_UINT},
        {"18446744073709551616", MILLRACE_TYPE_NUMBER},
        {"36893488147419103233", MILLRACE_TYPE_NUMBER},
        {"-9223372036854775809", MILLRACE_TYPE_NUMBER},
        {"-0", MILLRACE_TYPE_NUMBER},
        {"1.50", MILLRACE_TYPE_NUMBER},
        {"0e0", MILLRACE_TYPE_NUMBER},
        {"-0.1E+999", MILLRACE_TYPE_NUMBER},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        const struct millrace_value *const value = accepted(*state, cases[i].text);

        assert_int_equal(value->type, cases[i].type);
        assert_json(value, cases[i].text);
    }
}

static void
test_faults_are_explained(void **state)
{
    static const struct pair cases[] = {
        {"", "empty"},
        {"not json", "byte 0: expected a value, found \"not json\""},
        {"{\"id\":2", "byte 7: expected ',' or '}', found the end; is it cut short"},
        {"{\"id\":2,}", "no comma after the last"},
        {"[1,]", "no comma after the last"},
        {"[1 2]", "expected ',' or ']'"},
        {"{'a':1}", "double quotes"},
        {"{\"a\" 1}", "expected ':'"},
        {"{} {}", "expected the end"},
        {"[007]", "leading zero"},
        {"-", "expected a digit"},
        {"1.", "expected a digit"},
        {"1e+", "expected a digit"},
        {"1.2.3", "expected the end"},
        {"+1", "expected a value"},
        {"[NaN]", "in quotes"},
        {"[True]", "spells it true"},
        {"[\f]", "expected a value"},
        {"\"a\nb\"", "control character"},
        {"\"\\x\"", "an escape"},
        {"\"\\u12g4\"", "an escape"},
        {"\"caf\xE9\"", "byte 4: expected UTF-8, found \"\\xe9\\\"\""},
        {"\x1F\x8B\x08", "gzip"},
    };
    struct bench *const bench = *state;

    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++)
        assert_refused(bench, cases[i].input, cases[i].expected);

    assert_int_equal(decode(bench, TEXT("\0\0\0\0\7\2")), MILLRACE_BAD_RECORD);
    assert_contains(bench->error.message, "Avro");
    assert_refused(bench, "{\"items\":[0,1,{\"price\":x}]}", "byte 23");
    assert_string_equal(bench->error.field, "items[2].price");
}

static void
test_records_of_a_message(void **state)
{
    static const struct pair cases[] = {
        {"{\"a\":1}", "[{\"a\":1}]"},
        {"{\"a\":1}\n{\"b\":2}{} ", "[{\"a\":1},{\"b\":2},{}]"},
        {"[{\"a\":1},{}]", "[{\"a\":1},{}]"},
        {"[]", "[]"},
        {"[{},1]", "[[{},1]]"},
        {"null", "[null]"},
        {"5", "[5]"},
        {"{} 5", NULL},
        {"5 {}", NULL},
        {"[{}] [{}]", NULL},
        {"{},{}", NULL},
        {"{} {\"a\":", NULL},
    };
    struct bench *const bench = *state;

    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        const enum millrace_status status = millrace_json_decode_records(
            bench->decoder, millrace_text_of(cases[i].input), &bench->value, &bench->error);

        assert_int_equal(status, cases[i].expected == NULL ? MILLRACE_BAD_RECORD : MILLRACE_OK);
        if (cases[i].expected != NULL)
            assert_json(&bench->value, cases[i].expected);
    }
}

static void
test_plain_strings_are_not_copied(void **state)
{
    static const char text[] = "\"café au lait, and a croissant\"";

    assert_ptr_equal(accepted(*state, text)->as.text, text + 1);
}

static void
test_prediction_admits_no_fault(void **state)
{
    accepted(*state, "{\"a\\\"b\":1,\"padding\":\"0123456789\"}");
    assert_refused(*state, "{\"a\"b\":1,\"padding\":\"0123456789\"}", "expected ':'");
    accepted(*state, "{\"\\n\":1}");
    assert_refused(*state, "{\"\n\":1}", "control character");
    accepted(*state, "{\"a_rather_long_key_one\":1}");
    assert_json(accepted(*state, "{\"a_rather_long_key_two\":1}"), "{\"a_rather_long_key_two\":1}");
}

static void
test_nothing_past_the_end_is_read(void **state)
{
    static const char whole[] = "{\"a_rather_long_key_indeed\":\"0123456789abcdef\\u00e9😀\\n\","
                                "\"n\":[12345678901,-2.5e+3,0.25,true,false,null],\"o\":{\"k\":1}}";
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *const pages =
        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_ptr_not_equal(pages, MAP_FAILED);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    accepted(*state, whole);
    for (size_t length = 0; length <= strlen(whole); length++) {
        const struct millrace_text text = {memcpy(pages + page - length, whole, length), length};

        assert_int_equal(decode(*state, text),
                         length == strlen(whole) ? MILLRACE_OK : MILLRACE_BAD_RECORD);
    }
    munmap(pages, 2 * page);
}

static const char *
nested(struct bench *bench, size_t depth)
{
    bench->text.length = 0;
    for (size_t i = 0; i < depth; i++)
        append(&bench->text, i % 2 == 0 ? "[" : "{\"a\":");
    append(&bench->text, "0");
    for (size_t i = depth; i > 0; i--)
        append(&bench->text, i % 2 == 1 ? "]" : "}");
    return bench->text.data;
}

static const char *
wide(struct bench *bench, size_t first, size_t count)
{
    bench->text.length = 0;
    for (size_t i = 0; i < count; i++)
        assert_true(millrace_buffer_printf(&bench->text, "%c\"f%zu\":{\"n\":%zu}",
                                           i == 0 ? '{' : ',', first + i, i));
    append(&bench->text, "}");
    return bench->text.data;
}

static void
test_limits(void **state)
{
    struct bench *const bench = *state;

    accepted(bench, nested(bench, 128));
    assert_refused(bench, nested(bench, 129), "max_depth");
    assert_refused(bench, nested(bench, 200000), "limit of 128");
    assert_string_equal(bench->error.field, "");
    assert_int_equal(accepted(bench, wide(bench, 0, 10000))->as.structure->shape->count, 10000);
    assert_refused(bench, wide(bench, 0, 10001), "max_fields");
}

/* Returns NULL unless the text is decoded and written back the same. */
static void *
round_trip(void *argument)
{
    struct bench *const bench = argument;
    const struct millrace_text text = millrace_buffer_text(&bench->text);
    struct millrace_buffer copy = {0};
    const bool same = decode(bench, text) == MILLRACE_OK &&
                      millrace_json_write(&copy, &bench->value) &&
                      millrace_text_equal(millrace_buffer_text(&copy), text);

    millrace_buffer_release(&copy);
    return same ? bench : NULL;
}

static void
test_greatest_depth_fits_a_small_stack(void **state)
{
    struct bench *const bench = *state;
    pthread_attr_t attributes;
    pthread_t thread;
    void *result;

    millrace_json_decoder_free(bench->decoder);
    bench->decoder = millrace_json_decoder_new(
        bench->workspace, (struct millrace_json_limits){.max_depth = UINT32_MAX});
    assert_refused(bench, nested(bench, MILLRACE_JSON_GREATEST_DEPTH + 1), "max_depth");
    nested(bench, MILLRACE_JSON_GREATEST_DEPTH);
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, (size_t)1 << 20), 0);
    assert_int_equal(pthread_create(&thread, &attributes, round_trip, bench), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    pthread_attr_destroy(&attributes);
    assert_non_null(result);
}

static void
test_known_layouts_take_no_more_memory(void **state)
{
    struct bench *const bench = *state;
    const struct millrace_shape *shapes[10];
    const char *settled = NULL;

    for (size_t round = 0; round < 6; round++) {
        for (size_t i = 0; i < MILLRACE_COUNT(shapes); i++) {
            const struct millrace_shape *const shape =
                accepted(bench, wide(bench, i, 3))->as.structure->shape;

            if (round > 0)
                assert_ptr_equal(shape, shapes[i]);
            shapes[i] = shape;
        }
        if (round == 2)
            settled = bench->workspace->lasting.next;
    }
    assert_ptr_equal(bench->workspace->lasting.next, settled);
}

static void
test_ids_as_keys_stay_bounded(void **state)
{
    struct bench *const bench = *state;
    const uint64_t generation = bench->workspace->generation;

    bench->workspace->lasting_limit = (size_t)64 << 10;
    for (size_t id = 0; id < 20000; id += 5) {
        const struct millrace_value *const value = accepted(bench, wide(bench, id, 5));

        assert_int_equal(value->as.structure->shape->generation, bench->workspace->generation);
        assert_json(value, bench->text.data);
        assert_in_range(millrace_memory_in_use(), 0, 256 << 10);
    }
    assert_true(bench->workspace->generation > generation);
}

/* Each of 30 keys is there or not, by chance. */
static const char *
sparse(struct bench *bench, uint64_t *random)
{
    bench->text.length = 0;
    append(&bench->text, "{\"id\":0");
    for (size_t i = 0; i < 30; i++) {
        if (random_below(random, 2) == 0)
            assert_true(millrace_buffer_printf(&bench->text, ",\"f%zu\":%zu", i, i));
    }
    append(&bench->text, "}");
    return bench->text.data;
}

/* Returns the shape that they have come to share. */
static const struct millrace_shape *
learn_optional_keys(struct bench *bench, uint64_t *random)
{
    for (size_t i = 0; i < 1000; i++) {
        const char *const text = sparse(bench, random);

        assert_json(accepted(bench, text), text);
    }
    return bench->value.as.structure->shape;
}

static void
test_optional_keys_come_to_share_a_shape(void **state)
{
    uint64_t random = 1;
    const struct millrace_shape *const shape = learn_optional_keys(*state, &random);

    assert_int_equal(shape->count, 31);
    for (size_t i = 0; i < 100; i++)
        assert_ptr_equal(accepted(*state, sparse(*state, &random))->as.structure->shape, shape);
}

static void
test_a_shared_shape_changes_no_result(void **state)
{
    static const struct pair cases[] = {
        {"{}", "{}"},
        {"{ \"f2\":1 , \"f9\" : 2 }", "{\"f2\":1,\"f9\":2}"},
        {"{\"f2\":1,\"f3\":2,\"f2\":3}", "{\"f2\":3,\"f3\":2}"},
        {"{\"f9\":1,\"f2\":2}", "{\"f9\":1,\"f2\":2}"},
        {"{\"f1\":1,\"new\":{},\"f5\":2}", "{\"f1\":1,\"new\":{},\"f5\":2}"},
    };
    struct bench *const bench = *state;
    uint64_t random = 2;

    learn_optional_keys(bench, &random);
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++)
        assert_json(accepted(bench, cases[i].input), cases[i].expected);
    assert_refused(bench, "{\"f1\":1,}", "no comma after the last");
    assert_refused(bench, "{\"f1\":1 \"f3\":2}", "expected ',' or '}'");
    assert_refused(bench, "{\"f1\":x}", "expected a value");
    assert_string_equal(bench->error.field, "f1");

    bench->text.length = 0;
    append(&bench->text, "[{}");
    for (size_t i = 0; i < 10000; i++)
        append(&bench->text, ",{}");
    append(&bench->text, "]");
    accepted(bench, bench->text.data);
    assert_in_range(bench->workspace->scratch.size, 0, 100 * bench->text.length);

    accepted(bench, "{\"ID\":1}");
    assert_int_equal(accepted(bench, "{\"ID\":1}")->as.structure->shape->count, 1);
}

#define SHUFFLED_KEYS 300
#define KEYS_IN_EACH 20

/* Some of the keys in random order, each with its own number. The same object is in `inner`. */
static void
check_shuffled(struct bench *bench, uint64_t *random)
{
    struct millrace_buffer members = {0};
    bool written[SHUFFLED_KEYS] = {false};
    size_t count = 0;

    for (size_t i = 0; i < KEYS_IN_EACH; i++) {
        const uint32_t key = random_below(random, SHUFFLED_KEYS);

        if (!written[key])
            assert_true(
                millrace_buffer_printf(&members, "%s\"k%u\":%u", count++ > 0 ? "," : "", key, key));
        written[key] = true;
    }
    bench->text.length = 0;
    assert_true(
        millrace_buffer_printf(&bench->text, "{\"inner\" : {%s},%s}", members.data, members.data));

    const struct millrace_struct *const record = accepted(bench, bench->text.data)->as.structure;
    for (uint32_t i = 0; i < record->shape->count; i++) {
        const struct millrace_value *const field = &record->fields[i];

        if (field->type == MILLRACE_TYPE_STRUCT) {
            bench->text.length = 0;
            assert_true(millrace_buffer_printf(&bench->text, "{%s}", members.data));
            assert_json(field, bench->text.data);
        } else if (field->type != MILLRACE_TYPE_ABSENT) {
            assert_int_equal(field->as.integer,
                             strtol(record->shape->fields[i].name.data + 1, NULL, 10));
            assert_true(written[field->as.integer]);
            count--;
        }
    }
    assert_int_equal(count, 0);
    millrace_buffer_release(&members);
}

static void
test_keys_in_any_order_come_to_share_a_shape(void **state)
{
    struct bench *const bench = *state;
    uint64_t random = 3;

    millrace_json_decoder_allow_any_order(bench->decoder);
    bench->workspace->lasting_limit = SIZE_MAX;
    for (size_t i = 0; i < 500; i++)
        check_shuffled(bench, &random);

    const struct millrace_shape *const shape = bench->value.as.structure->shape;
    assert_int_equal(shape->count, SHUFFLED_KEYS + 1);
    for (size_t i = 0; i < 100; i++) {
        check_shuffled(bench, &random);
        assert_ptr_equal(bench->value.as.structure->shape, shape);
    }

    assert_json(accepted(bench, "{\"k1\":1,\"k1\":2}"), "{\"k1\":2}");
    assert_json(accepted(bench, "{\"k1\":1,\"\\u006b1\":2}"), "{\"k1\":2}");
    assert_json(accepted(bench, "{\"k1\":1,\"new\":2}"), "{\"k1\":1,\"new\":2}");
    assert_refused(bench, "{\"k1\":1,}", "no comma after the last");
    assert_refused(bench, "{\"k1\" 1}", "expected ':'");
    assert_refused(bench, "{\"k1", "cut short");
    assert_refused(bench, "{\"k1\":x}", "expected a value");
    assert_string_equal(bench->error.field, "k1");
}

static void
test_wide_records_in_any_order_share_a_shape_too(void **state)
{
    struct bench *const bench = *state;
    const uint32_t keys = 2000;
    uint64_t random = 4;

    millrace_json_decoder_allow_any_order(bench->decoder);
    bench->workspace->lasting_limit = (size_t)15 << 20;
    for (size_t record = 0; record < 150; record++) {
        bench->text.length = 0;
        append(&bench->text, "{\"id\":0");
        for (size_t i = 0; i < keys / 5; i++)
            assert_true(millrace_buffer_printf(
                &bench->text, ",\"k%u\":1",
                (uint32_t)(random_below(&random, 5) + i * 5 + record * 35) % keys));
        append(&bench->text, "}");
        accepted(bench, bench->text.data);
    }
    assert_int_equal(bench->value.as.structure->shape->count, keys + 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int
main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_valid_texts),
        TEST(test_numbers_keep_their_text),
        TEST(test_faults_are_explained),
        TEST(test_records_of_a_message),
        TEST(test_plain_strings_are_not_copied),
        TEST(test_prediction_admits_no_fault),
        TEST(test_nothing_past_the_end_is_read),
        TEST(test_limits),
        TEST(test_greatest_depth_fits_a_small_stack),
        TEST(test_known_layouts_take_no_more_memory),
        TEST(test_ids_as_keys_stay_bounded),
        TEST(test_optional_keys_come_to_share_a_shape),
        TEST(test_a_shared_shape_changes_no_result),
        TEST(test_keys_in_any_order_come_to_share_a_shape),
        TEST(test_wide_records_in_any_order_share_a_shape_too),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
