/* Native configuration files: what they mean, and the line and remedy of each mistake.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include "connect/connect.h"

#include <millrace/buffer.h>

#define STAGES "source = { plugin = \"file\"; path = \"-\"; }; value = \"json\"; sink = \"file\";"

/* Both put `text` on line 2. */
#define IN_PIPELINE(text) "pipelines = ({ name = \"p\"; " STAGES "\n" text "\n});"
#define AT_TOP(text) "pipelines = ({ name = \"p\"; " STAGES " });\n" text
#define MASK(text) "{ plugin = \"mask\"; " text " }"

static struct config config;
static struct millrace_buffer problems;

static void
collect(void *context, const char *problem)
{
    (void)context;
    assert_true(millrace_buffer_printf(&problems, "%s\n", strchr(problem, ':')));
}

static bool
load(const char *text)
{
    const struct scratch_file file = scratch_file(millrace_text_of(text));
    const char *const path = file.path;

    config_release(&config);
    problems.length = 0;
    assert_true(millrace_buffer_append_string(&problems, ""));

    const bool loaded = connect_load_files((struct millrace_list){&path, 1}, NULL,
                                           (struct complaints){.receive = collect}, &config);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(loaded, problems.length == 0);
    return loaded;
}

static const struct pipeline_config *
load_valid(const char *text)
{
    if (!load(text))
        fail_msg("%s", problems.data);
    return config.pipelines;
}

static const char *
string_option(const struct plugin_config *stage, const char *key)
{
    const size_t offset = millrace_option_find(stage->plugin->options, key)->offset;

    return *(const char *const *)(const void *)((const char *)stage->prototype + offset);
}

static void
defaults(void **state)
{
    const struct pipeline_config *const pipeline = load_valid(AT_TOP(""));

    (void)state;
    assert_int_equal(config.memory, 512 << 20);
    assert_null(config.listen.host);
    assert_int_equal(pipeline->workers, 1);
    assert_int_equal(pipeline->buffer.rows, 1000000);
    assert_int_equal(pipeline->buffer.size, 32 << 20);
    assert_int_equal(pipeline->buffer.time, 1000);
    assert_int_equal(pipeline->max_message_size, 64 << 20);
    assert_int_equal(pipeline->delivery, MILLRACE_DELIVERY_AUTO);
    assert_int_equal(pipeline->tolerance, TOLERANCE_NONE);
    assert_int_equal(pipeline->expired_window, EXPIRED_WINDOW_REPLAY);
    assert_null(pipeline->key.plugin);
    assert_int_equal(pipeline->transform_count, 0);
}

static void
files_as_people_write_them(void **state)
{
    const struct pipeline_config *const pipeline = load_valid(
        "\xef\xbb\xbf# caf\xe9 \"\r\n"
        "Listen: \"[::1]:80\"\r\n"
        "pipelines = [ /* one ] */ {\r\n"
        "\xc2\xa0 name = 007, " STAGES " key = { plugin = \"STRING\" }\r"
        "  buffer = { rows = 5000000000; size = \"1 \" \"GiB\"; }; // wraps in libconfig\r\n"
        "  errors = { tolerance = \"ALL\" }; delivery = \"At-Least-Once\"; workers = 1L;\r\n"
        "  transforms = " MASK(
            "field = \"a#[\\\"\\\\\"; labels = (\"x=1\", );") ";\r\n"
                                                              "}, ] # no line end");

    (void)state;
    assert_string_equal(config.listen.host, "::1");
    assert_string_equal(config.listen.port, "80");
    assert_string_equal(pipeline->name, "007");
    assert_string_equal(pipeline->key.plugin->name, "string");
    assert_int_equal(pipeline->buffer.rows, INT64_C(5000000000));
    assert_int_equal(pipeline->buffer.size, 1 << 30);
    assert_int_equal(pipeline->tolerance, TOLERANCE_ALL);
    assert_int_equal(pipeline->delivery, MILLRACE_DELIVERY_AT_LEAST_ONCE);
    assert_string_equal(string_option(pipeline->transforms, "field"), "a#[\"\\");
}

/* Each text has one mistake, which must draw one complaint that starts like this. */
static const char *const mistakes[][2] = {
    {"", ":1: there is no pipeline; write"},
    {AT_TOP("memory = = 1;"), ":2: syntax error; write"},
    {AT_TOP("memory = 5368709120;"), ":2: memory cannot be \"5368709120\"; write a size"},
    {AT_TOP("memory = \"1KiB\";"), ":2: memory cannot be \"1KiB\"; write at least 16MiB"},
    {AT_TOP("memory = 1GiB;"), ":2: this value is not a number, true or false; put it in"},
    {AT_TOP("memory = '1GiB';"), ":2: this value is not a number"},
    {AT_TOP("memory = “1GiB”;"), ":2: this value is not a number"},
    {AT_TOP("memory = \"1GiB;\nlisten = \"h:1\";"), ":2: text on this line is not closed"},
    {AT_TOP("memory = \"1GiB\\x00\";"), ":2: text cannot hold a zero byte"},
    {AT_TOP("memory = { a = 1; };"), ":2: memory cannot hold a group; write one value"},
    {AT_TOP("memory = [\"1GiB\", \"2GiB\"];"), ":2: memory has 2 values"},
    {AT_TOP("memory = \"1GiB\"; memory = \"1GiB\";"), ":2: duplicate setting name; keep one"},
    {AT_TOP("memory = \"1GiB\";\nMEMORY = \"1GiB\";"), ":3: memory is already set on line 2"},
    {AT_TOP("memroy = 1;"), ":2: the top level has no setting \"memroy\"; did you mean \"memory\""},
    {AT_TOP("zzz = 1;"), ":2: the top level has no setting \"zzz\"; remove it, or use one of: m"},
    {AT_TOP("listen = 8083;"), ":2: listen is not HOST:PORT"},
    {AT_TOP("listen = \"h:65536\";"), ":2: listen is not HOST:PORT"},
    {AT_TOP("listen = \"::1:80\";"), ":2: listen is not HOST:PORT"},
    {AT_TOP("listen = \"http://h:80\";"), ":2: listen is not HOST:PORT"},
    {AT_TOP("plugin_path = [\"a\"\n\"b\"];"), ":3: two items of a list have nothing between"},
    {AT_TOP("plugin_path = [\"a\",,];"), ":2: this comma follows no item"},
    {AT_TOP("plugin_path = [\"a\";"), ":2: the list that begins on line 2 cannot hold a semi"},
    {AT_TOP("plugin_path = [a.b=1];"), ":2: the list that begins on line 2 cannot hold a sett"},
    {AT_TOP("plugin_path = \"a\", \"b\";"), ":2: this value belongs to no setting"},
    {AT_TOP("plugin_path = [\"a\",\n\"${env:UNSET}\"\n\n];"), ":3: plugin_path: the environment"},
    {AT_TOP("a = {\n\n"), ":2: the group that begins on line 2 is still open; close it with }"},
    {AT_TOP("a = (\n};"), ":3: the list that begins on line 2 is still open; close it with )"},
    {AT_TOP("};"), ":2: this bracket closes nothing"},
    {AT_TOP("/* open\n"), ":2: this comment never ends"},
    {AT_TOP("a = (((((((((((((((((((("), ":2: brackets are nested deeper"},
    {AT_TOP("@include \"other\""), ":2: @include is not supported"},
    {IN_PIPELINE("buffer.rows = 1;"), ":2: a name holds only letters"},
    {IN_PIPELINE("buffer = { rows = 1,000; };"), ":2: this is not a setting"},
    {IN_PIPELINE("buffer = { time = 1000; };"), ":2: time cannot be \"1000\"; write a duration"},
    {IN_PIPELINE("buffer = 5;"), ":2: buffer must be a group"},
    {IN_PIPELINE("workers = 4294967297;"), ":2: workers cannot be \"4294967297\"; write at most"},
    {IN_PIPELINE("workers = 2;"), ":2: several workers would each read all of the file"},
    {IN_PIPELINE("ledger = \"x\";"), ":2: ledger cannot be \"x\"; write \"offsets\""},
    {IN_PIPELINE("errors = { dead_letter_topic = \"d\"; };"), ":2: dead_letter_topic would never"},
    {IN_PIPELINE("errors = { tolerance = \"all\";\ndead_letter_topic = \"d\"; };"),
     ":3: the file source cannot keep dead letters"},
    {IN_PIPELINE("key = { };"), ":2: key names no plugin"},
    {IN_PIPELINE("key = {\nplugin = \"jsno\"; };"), ":3: there is no converter \"jsno\"; did you"},
    {IN_PIPELINE("transforms = (\n" MASK("") ");"), ":3: the mask transform needs field; add"},
    {IN_PIPELINE("transforms = " MASK("feild = \"a\";")), ":2: the mask transform has no setting"},
    {IN_PIPELINE("transforms = " MASK("field = \"\";")), ":2: field is empty"},
    {IN_PIPELINE("transforms = " MASK("\nfield = \"a b\";")), ":3: field: \"a b\" has a space"},
    {IN_PIPELINE("transforms = " MASK("field = 1; labels = [\n\"fine=1\",\n\"forbidden=1\"\n]")),
     ":4: labels cannot set forbidden"},
    {IN_PIPELINE("}, { name = \"p\"; " STAGES), ":2: the pipeline at /tmp/"},
    {IN_PIPELINE("}, { " STAGES), ":2: a pipeline needs name"},
    {IN_PIPELINE("}, { name = \"q\"; value = \"json\"; sink = \"file\";"),
     ":2: a pipeline needs a source"},
    {AT_TOP("listen = \"${env:X\";"), ":2: listen: a reference cannot be understood"},
    {AT_TOP("listen = \"${vault:x}\";"), ":2: listen: a reference cannot be understood"},
    {AT_TOP("listen = \"${file:/nonexistent}\";"), ":2: listen: the reference to a file names no"},
    {AT_TOP("listen = \"${file:/nonexistent:k}\";"), ":2: listen: /nonexistent: cannot read"},
    {AT_TOP("listen = \"${file:/dev/null:k}\";"), ":2: listen: /dev/null: it has no key \"k\""},
};

static void
each_mistake_has_its_line_and_remedy(void **state)
{
    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(mistakes); i++) {
        if (load(mistakes[i][0]) ||
            strncmp(problems.data, mistakes[i][1], strlen(mistakes[i][1])) != 0 ||
            strchr(problems.data, '\n')[1] != '\0')
            fail_msg("%s\nshould give <%s>, not <%s>", mistakes[i][0], mistakes[i][1],
                     problems.data);
        assert_contains(problems.data, "; ");
    }
}

static void
exactly_once_needs_both_ends(void **state)
{
    (void)state;
    assert_false(load(IN_PIPELINE("delivery = \"exactly-once\";")));
    assert_contains(problems.data, ":2: exactly-once needs a source");
    assert_contains(problems.data, ":2: exactly-once needs a sink");
}

static void
hidden_values_stay_hidden(void **state)
{
    static const char *const texts[] = {
        AT_TOP("memory = \"${env:HIDDEN}\";"),
        AT_TOP("listen = \"${env:HIDDEN}\";"),
        "pipelines = { name = \"${env:HIDDEN}\"; " STAGES
        "transforms = " MASK("field = \"hunter2\"") "}",
        AT_TOP("password = hunter2;"),
        AT_TOP("password = \"x\"hunter2\";"),
        IN_PIPELINE("key = \"${env:HIDDEN}\";"),
        IN_PIPELINE("delivery = \"${env:HIDDEN}\";"),
        IN_PIPELINE("transforms = " MASK("field = \"a ${env:HIDDEN}\";")),
        IN_PIPELINE("transforms = " MASK("field = \"a\"; password = \"hunter2\";")),
        IN_PIPELINE("transforms = " MASK("field = \"a\"; pasword = \"hunter2\";")),
    };

    (void)state;
    assert_int_equal(setenv("HIDDEN", "hunter2", 1), 0);
    for (size_t i = 0; i < MILLRACE_COUNT(texts); i++) {
        assert_false(load(texts[i]));
        if (strstr(problems.data, "hunter2") != NULL)
            fail_msg("%s", problems.data);
    }
}

static void
references_are_replaced_once(void **state)
{
    const struct scratch_file file =
        scratch_file(millrace_text_of("\xef\xbb\xbf"
                                      "first=1\r\n"
                                      "# a comment \\\n"
                                      "plain = old\n"
                                      "  plain : new \n"
                                      "! long=no\n"
                                      "long one \\\r\n    two\n"
                                      "odd\\ key\\:=\\u00e9\\ud83d\\ude00\\t\\\\\\q=\n"
                                      "empty"));
    static const char *const cases[][2] = {
        {"${file:%s:first}", "1"},
        {"<${file:%s:plain}>", "<new >"},
        {"${file:%s:long}", "one two"},
        {"${file:%s:odd key:}", "é😀\t\\q="},
        {"${file:%s:empty}${ENV:NESTED}", "${env:UNSET}"},
        {"$${env:UNSET} ${topic} $5 ${file:%s:first}", "${env:UNSET} ${topic} $5 1"},
    };

    (void)state;
    assert_int_equal(setenv("NESTED", "${env:UNSET}", 1), 0);
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        const char *const hole = strstr(cases[i][0], "%s");
        char text[512];

        (void)snprintf(text, sizeof text,
                       IN_PIPELINE("transforms = " MASK("field = \"a\"; text = \"%.*s%s%s\";")),
                       (int)(hole - cases[i][0]), cases[i][0], file.path, hole + 2);
        assert_string_equal(string_option(load_valid(text)->transforms, "text"), cases[i][1]);
    }
    assert_int_equal(unlink(file.path), 0);
}

#define HASH_OF(list) load_valid(IN_PIPELINE("transforms = (" list ");"))->routing_hash

static void
the_routing_hash_follows_meaning_alone(void **state)
{
    const uint64_t hash = HASH_OF(MASK("field = \"a\"; labels = [\"x=1\", \"y=2\"];"));

    (void)state;
    /* Marks store it, so this number must hold in every release. */
    assert_int_equal(hash, UINT64_C(0x2b151e4865de22d1));
    assert_true(hash ==
                HASH_OF(MASK("Labels = (\"y = 2\", \"x=1\"); text = \"***\"; field = \"a\"")));
    assert_true(hash != HASH_OF(MASK("field = \"b\"; labels = [\"x=1\", \"y=2\"];")));
    assert_true(hash != HASH_OF(MASK("field = \"a\"; labels = [\"x=2\", \"y=1\"];")));
    assert_true(hash != HASH_OF(""));

    const uint64_t in_order = HASH_OF(MASK("field = \"a\"") "," MASK("field = \"b\""));
    assert_true(in_order != HASH_OF(MASK("field = \"b\"") "," MASK("field = \"a\"")));
}

#define HASH_WHEN(conditions) HASH_OF(MASK("field = \"a\"; when = {" conditions "};"))

static void
the_routing_hash_covers_predicates(void **state)
{
    const uint64_t hashes[] = {
        HASH_OF(MASK("field = \"a\"")),      HASH_WHEN("tombstone = true;"),
        HASH_WHEN("tombstone = false;"),     HASH_WHEN("tombstone = true; negate = true;"),
        HASH_WHEN("has_header = \"a\";"),    HASH_WHEN("has_header = \"a\"; tombstone = false;"),
        HASH_WHEN("topic_matches = \"a\";"), HASH_WHEN("topic_matches = \"b\";"),
    };

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(hashes); i++) {
        for (size_t j = 0; j < i; j++)
            assert_true(hashes[i] != hashes[j]);
    }
    assert_true(hashes[1] == HASH_WHEN("negate = false; tombstone = true;"));
}

/* Whatever is cut off or cut out, the answer is a configuration or a complaint. */
static void
damaged_files_are_survived(void **state)
{
    static const char whole[] = "/* c */ " IN_PIPELINE(
        "transforms = [" MASK("field = \"XX\"; labels = (\"a=b\",);") "]; # c");

    (void)state;
    for (size_t cut = 0; cut < strlen(whole); cut++) {
        char text[sizeof whole];

        memcpy(text, whole, sizeof whole);
        memmove(text + cut, text + cut + 1, sizeof whole - cut - 1);
        if (load(text))
            assert_int_equal(config.pipeline_count, 1);
        text[cut] = '\0';
        if (load(text))
            assert_int_equal(cut, strlen(whole) - 1);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults),
        cmocka_unit_test(files_as_people_write_them),
        cmocka_unit_test(each_mistake_has_its_line_and_remedy),
        cmocka_unit_test(exactly_once_needs_both_ends),
        cmocka_unit_test(hidden_values_stay_hidden),
        cmocka_unit_test(references_are_replaced_once),
        cmocka_unit_test(the_routing_hash_follows_meaning_alone),
        cmocka_unit_test(the_routing_hash_covers_predicates),
        cmocka_unit_test(damaged_files_are_survived),
    };
    static const char path[] =
        BUILT("sources") ":" BUILT("converters") ":" BUILT("sinks") ":" BUILT("tests/plugins");

    if (setenv("MILLRACE_PLUGIN_PATH", path, 1) != 0 || unsetenv("UNSET") != 0)
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
