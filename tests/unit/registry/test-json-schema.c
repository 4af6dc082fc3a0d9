/* JSON Schema as a source of types: keywords, unions, references and limits.
 * SPDX-License-Identifier: Apache-2.0 */
#include "json-schema/read.h"
#include "support.h"
#include "typed/conform.h"

#define BYTES "{'type':'string','connect.type':'bytes'}"
#define DATE \
    "{'type':'integer','connect.type':'int32','title':'org.apache.kafka.connect.data.Date'}"
#define ORDER                                                                                  \
    "{'type':'object','title':'Order','required':['id'],'properties':{"                        \
    "'note':{'connect.index':1,'oneOf':[{'type':'null'},{'type':'string','default':'none'}]}," \
    "'id':{'connect.index':0,'type':'integer'},'size':{'type':'number','default':0.10},"       \
    "'odd':{'type':'string','default':5}}}"
#define PETS                                                                       \
    "{'oneOf':[{'properties':{'kind':{'const':'cat'},'born':{'type':'integer'}}}," \
    "{'properties':{'kind':{'enum':['dog']},'born':" DATE "}},"                    \
    "{'properties':{'hatched':" DATE "}}]}"
#define TREE                                                      \
    "{'properties':{'at':" DATE ",'kids':{'items':{'$ref':'#'}}," \
    "'next':{'anyOf':[{'$ref':'#'},{'type':'null'}],'default':null}}}"

static struct millrace_workspace *workspace;
static struct millrace_error error;

static int
set_up(void **state)
{
    (void)state;
    workspace = millrace_workspace_new(0);
    return workspace == NULL;
}

static int
tear_down(void **state)
{
    (void)state;
    millrace_workspace_free(workspace);
    return 0;
}

/* `texts` are names and schemas in turn, of which the last is the root. */
static enum millrace_status
convert_with(const char *const *texts, size_t count, const char *json, struct millrace_value *value)
{
    struct registry_document documents[4];
    const struct registry_schema schema = {documents, count / 2};
    struct conformer conformer = {.workspace = workspace};
    struct rule *rule = NULL;

    millrace_workspace_recycle(workspace);
    for (size_t i = 0; i < schema.count; i++)
        documents[i] =
            (struct registry_document){texts[2 * i], requote(workspace, texts[2 * i + 1])};

    const enum millrace_status status = json_schema_read(workspace, &schema, &rule, &error);
    if (status != MILLRACE_OK)
        return status;

    struct millrace_json_decoder *const decoder =
        millrace_json_decoder_new(workspace, (struct millrace_json_limits){0});
    assert_int_equal(millrace_json_decode(decoder, requote(workspace, json), value, &error),
                     MILLRACE_OK);
    millrace_json_decoder_free(decoder);
    conformer_begin(&conformer, strlen(json), &error);
    return conform_record(&conformer, rule, value);
}

static enum millrace_status
convert(const char *schema, const char *json, struct millrace_value *value)
{
    return convert_with((const char *[]){"", schema}, 2, json, value);
}

static void
expect_all(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct millrace_value value = {0};
        const enum millrace_status status = convert(examples[i].schema, examples[i].value, &value);

        assert_outcome(workspace, status, &value, &error, examples[i].outcome);
    }
}

static void
keywords_give_types(void **state)
{
    static const struct example examples[] = {
        {"true", "[1,'a']", "array [1,'a']"},
        {"{'type':'integer','maximum':1e999}", "123456789012345678901234567890",
         "number 123456789012345678901234567890"},
        {"{'type':'integer'}", "1.0", "integer 1"},
        {"{'type':'integer'}", "1.5", "!an integer"},
        {"{'type':'integer','connect.type':'int8'}", "200", "!an int8"},
        {"{'type':'number'}", "0.10000000000000000001", "number 0.10000000000000000001"},
        {"{'type':'number'}", "'1'", "!a number"},
        {"{'type':'number','connect.type':'float32'}", "0.1", "float 0.1"},
        {"{'type':'number','connect.type':'bytes','title':'org.apache.kafka.connect.data.Decimal',"
         "'connect.parameters':{'scale':'2'}}",
         "'ELM='", "decimal 42.75"},
        {BYTES, "'aGk='", "bytes 'aGk='"},
        {"{'enum':['a',null]}", "null", "null null"},
        {"{'enum':['a']}", "1", "!a string"},
        {"{'enum':[1,'a']}", "1", "integer 1"},
        {"{'type':'string','nullable':true}", "null", "null null"},
        {"{'type':'object'}", "[]", "!an object"},
        {"{'type':'array','items':[{'type':'string'}]}", "['a',1]", "array ['a',1]"},
        {"{'type':'object','additionalProperties':" DATE "}", "{'a':0}", "map {'a':'1970-01-01'}"},
        {"{'type':'array','connect.type':'map','items':{'properties':{'key':" DATE "}}}",
         "[{'value':1,'key':0}]", "map {'1970-01-01':1}"},
        {"{'properties':{},'additionalProperties':{'type':'string'}}", "{'a':1}", "!a: the schema"},
        {ORDER, "{'extra':1,'id':2}", "object {'id':2,'note':'none','size':0.10,'extra':1}"},
        {ORDER, "{'id':2,'note':null,'size':1}", "object {'id':2,'note':null,'size':1}"},
        {"{'properties':{'a':{'type':'string'}}}", "{'a':null}", "object {'a':null}"},
        {ORDER, "{}", "!id: the field is missing"},
        {ORDER, "{'id':null}", "!id: the schema asks for an integer"},
        {"{'allOf':[{'properties':{'a':{}}},{'properties':{'a':" DATE
         ",'b':{}}}],'required':['a']}",
         "{'b':1,'a':0}", "object {'a':'1970-01-01','b':1}"},
        {"{'type':'text'}", "1", "!'text' is not one of"},
        {"[]", "1", "!is not a JSON Schema"},
        {"{", "1", "!invalid JSON"},
    };

    (void)state;
    expect_all(examples, MILLRACE_COUNT(examples));
}

static void
unions_take_the_best_branch(void **state)
{
    static const struct example examples[] = {
        {"{'type':['string','integer','null']}", "1", "integer 1"},
        {"{'type':['string','integer','null']}", "null", "null null"},
        {"{'type':['string','integer']}", "true", "!branches of a union"},
        {"{'anyOf':[" BYTES ",{'type':'string'}]}", "'aGk='", "bytes 'aGk='"},
        {"{'anyOf':[" BYTES ",{'type':'string'}]}", "'hi'", "string 'hi'"},
        {"{'oneOf':[{'type':'string'}," ORDER "]}", "{'id':'x'}", "!id: the schema asks"},
        {PETS, "{'kind':'cat','born':0}", "object {'kind':'cat','born':0}"},
        {PETS, "{'kind':'dog','born':0}", "object {'kind':'dog','born':'1970-01-01'}"},
        {PETS, "{'hatched':0}", "object {'hatched':'1970-01-01'}"},
        {PETS, "{'kind':'eel','born':0}", "object {'kind':'eel','born':0}"},
        /* A branch that fails half way must leave the value as it was. */
        {"{'anyOf':[{'properties':{'a':" DATE ",'b':" DATE "}},{'type':'object'}]}",
         "{'a':0,'b':'x'}", "object {'a':0,'b':'x'}"},
        {"{'oneOf':[{'$ref':'#'},{'type':'string'},{'type':'integer'}]}", "1", "!without end"},
    };

    (void)state;
    expect_all(examples, MILLRACE_COUNT(examples));
}

static void
references_within_a_document(void **state)
{
    static const struct example examples[] = {
        {TREE, "{'kids':[{'next':{'at':0}}]}",
         "object {'kids':[{'next':{'at':'1970-01-01','next':null}}],'next':null}"},
        {TREE, "{'kids':[{},{'at':true}]}", "!kids[1].at: "},
        {"{'$ref':'#/$defs/a~1b%20c/1','$defs':{'a/b c':[{}," DATE "]}}", "0", "date '1970-01-01'"},
        {"{'$ref':'#d','$defs':{'x':{'$anchor':'d','type':'string'}}}", "0", "!a string"},
        {"{'$id':'http://a.test/x/root','$ref':'../y/./d#/$defs/it','$defs':{'it':{},"
         "'x':{'$id':'/y/d','$defs':{'it':{'$ref':'#/$defs/own'},'own':" DATE "}}}}",
         "0", "date '1970-01-01'"},
        {"{'$ref':'#'}", "0", "integer 0"},
    };

    (void)state;
    expect_all(examples, MILLRACE_COUNT(examples));
}

static void
references_between_documents(void **state)
{
    static const char root[] = "{'$id':'https://a.test/root.json','properties':{"
                               "'a':{'$ref':'common/span.json'},'b':{'$ref':'bytes.json'}}}";
    static const char days[] = "{'definitions':{'day':" DATE "}}";
    static const char span[] = "{'items':{'$ref':'day.json#/definitions/day'}}";
    static const char bytes[] = "{'$id':'https://a.test/bytes.json','allOf':[" BYTES "]}";
    static const char *const texts[] = {
        "common/day.json", days, "common/span.json", span, "by-id", bytes, "", root};
    struct millrace_value value = {0};

    (void)state;
    assert_int_equal(convert_with(texts, MILLRACE_COUNT(texts), "{'a':[0],'b':''}", &value),
                     MILLRACE_OK);
    assert_json(&value, "{\"a\":[\"1970-01-01\"],\"b\":\"\"}");
    assert_int_equal(field_at(&value, 1)->schema->type, MILLRACE_TYPE_BYTES);

    assert_int_equal(convert("{'$ref':'other.json'}", "0", &value), MILLRACE_BLOCKED);
    assert_contains(error.message, "\"other.json\" leads to nothing");
}

static void
shapes_carry_the_schema(void **state)
{
    struct millrace_value value = {0};

    (void)state;
    assert_int_equal(convert(ORDER, "{'id':1,'extra':2}", &value), MILLRACE_OK);
    assert_int_equal(field_at(&value, 0)->schema->bits, 64);
    assert_string_equal(value.as.structure->shape->name, "Order");
    assert_true(field_at(&value, 1)->schema->optional);
    assert_json(field_at(&value, 1)->fallback, "\"none\"");
    assert_null(field_at(&value, 4)->schema);

    assert_int_equal(
        convert("{'properties':{'u':{'type':['string','null','number']}}}", "{'u':1}", &value),
        MILLRACE_OK);
    assert_int_equal(field_at(&value, 0)->schema->member_count, 2);
    assert_int_equal(value.as.structure->fields[0].type, MILLRACE_TYPE_UNION);
    assert_int_equal(value.as.structure->fields[0].as.choice->branch, 1);
}

/* Each level fails only at the bottom, in both branches: 2^100 trials, if nothing stopped them. */
static void
backtracking_is_bounded(void **state)
{
    struct millrace_buffer json = {0};
    struct millrace_value value = {0};

    (void)state;
    for (int i = 0; i < 200; i++)
        append(&json, i < 100 ? "[" : i == 100 ? "1]" : "]");
    assert_int_equal(
        convert("{'anyOf':[{'items':{'$ref':'#'}},{'items':{'$ref':'#'}}]}", json.data, &value),
        MILLRACE_BAD_RECORD);
    assert_contains(error.message, "steps of work");
    millrace_buffer_release(&json);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keywords_give_types),
        cmocka_unit_test(unions_take_the_best_branch),
        cmocka_unit_test(references_within_a_document),
        cmocka_unit_test(references_between_documents),
        cmocka_unit_test(shapes_carry_the_schema),
        cmocka_unit_test(backtracking_is_bounded),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
