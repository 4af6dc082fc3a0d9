/* Connect's envelope: its types, its defaults, and that every way of reading it agrees.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"
#include "json/envelope.h"

#define CONNECT "'name':'org.apache.kafka.connect.data."
#define DECIMAL "{'type':'bytes'," CONNECT "Decimal','parameters':{'scale':'2'}}"
#define INT_MAP "{'type':'map','keys':{'type':'int8'},'values':{'type':'bytes'}}"
#define TEXT_MAP "{'type':'map','keys':{'type':'string'},'values':{'type':'int8'}}"
#define PERSON                                                                       \
    "{'type':'struct','name':'shop.Person','fields':[{'field':'id','type':'int16'}," \
    "{'field':'note','type':'string','optional':true,'default':'none'},"             \
    "{'field':'rank','type':'int8','default':3},{'field':'age','type':'int8','optional':true}]}"

struct bench {
    struct millrace_workspace *workspace;
    struct envelope_reader *reader;
    struct millrace_decoded decoded;
    struct millrace_error error;
};

static int
set_up(void **state)
{
    struct bench *const bench = calloc(1, sizeof *bench);

    assert_non_null(bench);
    bench->workspace = millrace_workspace_new(ROOMY_LASTING_LIMIT);
    bench->reader =
        envelope_reader_new(bench->workspace, (struct millrace_json_limits){.max_depth = 4});
    *state = bench;
    return 0;
}

static int
tear_down(void **state)
{
    struct bench *const bench = *state;

    envelope_reader_free(bench->reader);
    millrace_workspace_free(bench->workspace);
    free(bench);
    return 0;
}

static enum millrace_status
read_message(struct bench *bench, const char *message)
{
    millrace_workspace_recycle(bench->workspace);

    const struct millrace_payload payload = {.bytes = requote(bench->workspace, message)};
    return envelope_read(bench->reader, &payload, &bench->decoded, &bench->error);
}

static void
expect(struct bench *bench, const char *message, const char *outcome)
{
    const enum millrace_status status = read_message(bench, message);

    assert_outcome(bench->workspace, status, bench->decoded.values, &bench->error, outcome);
}

/* Each example is read twice in each layout, so when new and when known. */
static void
expect_all(struct bench *bench, const struct example *examples, size_t count)
{
    static const char *const layouts[][3] = {
        {"{'schema':", ",'payload':", "}"},
        {" {\n'schema' : ", " ,\t'payload' : ", " }\r\n"},
        {"\xEF\xBB\xBF{'schema':7,'\\u0073chema':", ",'payload':", "}"},
    };

    for (size_t i = 0; i < count; i++) {
        for (size_t round = 0; round < 2 * MILLRACE_COUNT(layouts); round++) {
            const char *const *const layout = layouts[round / 2];
            struct millrace_buffer message = {0};

            assert_true(millrace_buffer_printf(&message, "%s%s%s%s%s", layout[0],
                                               examples[i].schema, layout[1], examples[i].value,
                                               layout[2]));
            expect(bench, message.data, examples[i].outcome);
            millrace_buffer_release(&message);
        }
    }
}

static void
scalars_fit_or_are_refused(void **state)
{
    static const struct example examples[] = {
        {"{'type':'int8'}", "-128", "integer -128"},
        {"{'type':'int8'}", "128", "!asks for an int8, but the value is 128"},
        {"{'type':'int16'}", "-32769", "!an int16"},
        {"{'type':'int32'}", "2.0e3", "integer 2000"},
        {"{'type':'int32'}", "1.5", "!an int32"},
        {"{'type':'int32'}", "'1'", "!the value is '1'"},
        {"{'type':'int64'}", "-9223372036854775808.0", "integer -9223372036854775808"},
        {"{'type':'int64'}", "9223372036854775808", "!an int64"},
        {"{'type':'int64'}", "null", "!the value is null"},
        {"{'type':'int64','optional':true}", "null", "null null"},
        {"{'type':'float'}", "0.1", "float 0.1"},
        {"{'type':'float'}", "1e39", "!a float32"},
        {"{'type':'double'}", "3", "float 3"},
        {"{'type':'double'}", "'-Infinity'", "float '-Infinity'"},
        {"{'type':'double'}", "'1.5'", "!a float64"},
        {"{'type':'boolean'}", "0", "!a boolean"},
        {"{'type':'string'}", "5", "!a string"},
        {"{'type':'bytes'}", "''", "bytes ''"},
        {"{'type':'bytes'}", "'+/8A\\r\\nAA=='", "bytes '+/8AAA=='"},
        {"{'type':'bytes'}", "'aGk'", "!base64"},
        {"{'type':'bytes'}", "'aGk=aGk='", "!base64"},
        {"{'type':'bytes'}", "'a==='", "!base64"},
        {"{'type':'bytes'}", "'aG!k'", "!base64"},
        {"null", "{'a':1.50}", "object {'a':1.50}"},
        {"null", "null", "null null"},
        {"null", "[[[[[1]]]]]", "!max_depth"},
    };

    expect_all(*state, examples, MILLRACE_COUNT(examples));
}

static void
logical_types_are_applied(void **state)
{
    static const struct example examples[] = {
        {DECIMAL, "'ELM='", "decimal 42.75"},
        {DECIMAL, "'/w=='", "decimal -0.01"},
        {DECIMAL, "12345678901234567890.1", "decimal 12345678901234567890.10"},
        {DECIMAL, "7", "decimal 7.00"},
        {DECIMAL, "1.239", "number 1.239"},
        {DECIMAL, "'42.75'", "!a decimal"},
        {DECIMAL, "''", "!no bytes"},
        {"{'type':'bytes'," CONNECT "Decimal'}", "'AA=='", "!'scale'"},
        {"{'type':'int32'," CONNECT "Date'}", "-1", "date '1969-12-31'"},
        {"{'type':'int32'," CONNECT "Date'}", "'2025-01-01'", "!an int32"},
        {"{'type':'string'," CONNECT "Date'}", "'x'", "string 'x'"},
        {"{'type':'int32'," CONNECT "Time'}", "1500", "time '00:00:01.500'"},
        {"{'type':'int64','name':'io.debezium.time.MicroTimestamp'}", "1",
         "timestamp '1970-01-01T00:00:00.000001Z'"},
        {"{'type':'struct','name':'io.debezium.data.VariableScaleDecimal','fields':[]}",
         "{'scale':3,'value':'ELM='}", "decimal 4.275"},
    };

    expect_all(*state, examples, MILLRACE_COUNT(examples));
}

static void
containers_and_defaults(void **state)
{
    static const struct example examples[] = {
        {PERSON, "{'id':1}", "object {'id':1,'note':'none','rank':3}"},
        {PERSON, "{'age':9,'x':[],'rank':null,'note':null,'id':1}",
         "object {'id':1,'note':null,'rank':3,'age':9}"},
        {PERSON, "{'note':''}", "!id: the field is missing"},
        {PERSON, "[1]", "!an object"},
        {"{'type':'array','items':{'type':'array','items':{'type':'int8'}}}", "[[],[1,300]]",
         "![1][1]: the schema asks for an int8"},
        {INT_MAP, "[[1,'aGk='],[2,'']]", "map {'1':'aGk=','2':''}"},
        {INT_MAP, "[[1]]", "!a map"},
        {INT_MAP, "{'1':''}", "!an int8"},
        {TEXT_MAP, "{'a':1,'b':2}", "map {'a':1,'b':2}"},
        {TEXT_MAP, "{'a':true}", "!a: the schema asks"},
        {"{'type':'int8','default':'x'}", "1", "!in the schema"},
        {"{'type':'integer'}", "1", "!the type 'integer'"},
        {"{'type':'array'}", "[]", "!no 'items'"},
        {"{'type':'struct','fields':[{'type':'int8'}]}", "{}", "!no name"},
        {"{'type':'struct','fields':[{'field':'','type':'int8'},{'field':'','type':'int8'}]}", "{}",
         "!two fields"},
    };

    expect_all(*state, examples, MILLRACE_COUNT(examples));
}

static void
a_known_schema_excuses_nothing(void **state)
{
    static const char *const cases[][2] = {
        {"{'schema':null,'payload':1}", "integer 1"},
        {"{'schema':null,'payload':1,'more':2}", "!is not an envelope"},
        {"{'schema':null,'payload':1,'payload':2}", "integer 2"},
        {"{'schema':null,'payload':1,'schema':{'type':'string'}}", "!a string"},
        {"{'schema':null,'payload':\xEF\xBB\xBF"
         "1}",
         "!invalid JSON"},
        {"{'schema':null,'payload':tru}", "!at byte 25"},
        {"{'schema':null,'payload':}", "!invalid JSON"},
        {"{'schema':null,'payload':1", "!invalid JSON"},
        {"{'payload':'}\\'','schema':null}", "string '}\\''"},
        {"{'payload':2,'schema':{'type':'double'}}", "float 2"},
        {"{'payload':3,'schema':{'type':'double'}}", "float 3"},
        {"{'payload':1}", "!envelope = false"},
        {"null", "null null"},
        {"", "!"},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++)
        expect(*state, cases[i][0], cases[i][1]);
}

static void
several_envelopes_give_several_records(void **state)
{
    struct bench *const bench = *state;

    expect(bench, "{'schema':null,'payload':1}", "integer 1");
    expect(bench, "{'schema':null,'payload':2}\n{'schema':null,'payload':3}", "integer 2");
    assert_int_equal(bench->decoded.count, 2);
    assert_json(&bench->decoded.values[1], "3");
}

static void
shapes_carry_the_schema(void **state)
{
    struct bench *const bench = *state;

    assert_int_equal(read_message(bench, "{'schema':" PERSON ",'payload':{'id':1}}"), MILLRACE_OK);

    const struct millrace_value *const record = bench->decoded.values;
    const struct millrace_shape *const shape = record->as.structure->shape;
    assert_string_equal(shape->name, "shop.Person");
    assert_int_equal(field_at(record, 0)->schema->bits, 16);
    assert_false(field_at(record, 0)->schema->optional);
    assert_null(field_at(record, 0)->fallback);
    assert_true(field_at(record, 1)->schema->optional);
    assert_json(field_at(record, 1)->fallback, "\"none\"");

    assert_int_equal(read_message(bench, "{'payload':{'age':1,'id':2},'schema':" PERSON "}"),
                     MILLRACE_OK);
    assert_ptr_equal(bench->decoded.values->as.structure->shape, shape);
}

static void
a_default_survives_changes_to_its_copy(void **state)
{
    static const char message[] =
        "{'schema':{'type':'array','items':{'type':'int8'},'default':[1]},'payload':null}";
    struct bench *const bench = *state;

    expect(bench, message, "array [1]");
    bench->decoded.values->as.items[0] = millrace_value_int(2);
    expect(bench, message, "array [1]");
}

static void
many_schemas_outlast_many_generations(void **state)
{
    struct bench *const bench = *state;
    const uint64_t first = bench->workspace->generation;
    uint64_t seed = 1;

    bench->workspace->lasting_limit = (size_t)256 << 10;
    for (int i = 0; i < 5000; i++) {
        const uint32_t number = random_below(&seed, i % 2 == 0 ? 12 : 100000);
        struct millrace_buffer message = {0};

        assert_true(millrace_buffer_printf(
            &message, "{'schema':{'type':'int32','default':%u},'payload':null}", number));
        assert_int_equal(read_message(bench, message.data), MILLRACE_OK);
        assert_int_equal(bench->decoded.values->as.integer, number);
        millrace_buffer_release(&message);
    }
    assert_true(bench->workspace->generation > first);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_fit_or_are_refused),
        cmocka_unit_test(logical_types_are_applied),
        cmocka_unit_test(containers_and_defaults),
        cmocka_unit_test(a_known_schema_excuses_nothing),
        cmocka_unit_test(several_envelopes_give_several_records),
        cmocka_unit_test(shapes_carry_the_schema),
        cmocka_unit_test(a_default_survives_changes_to_its_copy),
        cmocka_unit_test(many_schemas_outlast_many_generations),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
