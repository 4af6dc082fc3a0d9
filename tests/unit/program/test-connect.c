/* Posted connectors, and the manual's tables of keys.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include "config/textfile.h"
#include "connect/keys.h"

#define MOST_SETTINGS 16
#define OVERRIDE "consumer.override."
#define PLAIN_LOGIN "PlainLoginModule required username=u password="

struct verdict {
    char key[256];
    char problem[2048];
};

static void
keep_first(void *context, const char *key, const char *problem)
{
    struct verdict *const verdict = context;

    if (verdict->problem[0] != '\0')
        return;
    (void)snprintf(verdict->key, sizeof verdict->key, "%s", key != NULL ? key : "");
    (void)snprintf(verdict->problem, sizeof verdict->problem, "%s", problem);
}

/* The worker is gone by the time that this returns, as it may be after a reload. */
static bool
post(const char *worker_text, const struct millrace_pair *extra, struct verdict *verdict,
     struct config *config)
{
    struct millrace_pair settings[MOST_SETTINGS] = {
        {"name", "a"},   {"connector.class", CONNECT_SINK_CLASS},
        {"topics", "t"}, {"hostname", "localhost"},
        {"port", "1"},
    };
    const struct complaints complaints = {.context = verdict, .receive_by_key = keep_first};
    const struct scratch_file file = scratch_file(millrace_text_of(worker_text));
    size_t count = 5;

    *verdict = (struct verdict){0};
    for (; extra->key != NULL; extra++)
        settings[count++] = *extra;

    struct connect_worker *const worker = connect_worker_load(file.path, complaints);
    assert_int_equal(unlink(file.path), 0);
    assert_non_null(worker);

    const bool loaded = connect_load_posted(
        worker, "posted", (struct millrace_pairs){settings, count}, complaints, config);
    connect_worker_free(worker);
    return loaded;
}

static const char guarded_worker[] =
    "bootstrap.servers=localhost:1\n"
    "value.converter=JsonConverter\n"
    "consumer.security.protocol=SASL_SSL\n"
    "consumer.sasl.mechanism=PLAIN\n"
    "consumer.sasl.jaas.config=" PLAIN_LOGIN "s3cr3t;\n"
    "config.providers=env,file,directory\n"
    "config.providers.env.param.allowlist.pattern=OPEN_.*\n"
    "config.providers.directory.param.allowed.paths=" SOURCE_DIRECTORY "/docs\n";

static void
a_stranger_stays_within_bounds(void **state)
{
    /* The first setting of each is the one to be refused. */
    static const struct millrace_pair cases[][5] = {
        {{"password", "${env:CLOSED}"}},
        {{"password", "${file:" SOURCE_DIRECTORY "/README.md:k}"}},
        {{"password", "${directory:" SOURCE_DIRECTORY "/docs:../README.md}"}},
        {{OVERRIDE "ssl.truststore.location", SOURCE_DIRECTORY "/README.md"},
         {OVERRIDE "sasl.jaas.config", PLAIN_LOGIN "own;"}},
        {{"jdbcConnectionProperties", "sslrootcert=" SOURCE_DIRECTORY "/README.md"}},
        {{OVERRIDE "bootstrap.servers", "localhost:2"}},
        {{OVERRIDE "security.protocol", "SASL_PLAINTEXT"}},
        {{"producer.override.security.protocol", "SASL_PLAINTEXT"},
         {"errors.tolerance", "all"},
         {"errors.deadletterqueue.topic.name", "d"}},
        {{OVERRIDE "sasl.jaas.config", "Krb5LoginModule required principal=p;"}},
        {{OVERRIDE "sasl.mechanism", "GSSAPI"}, {OVERRIDE "sasl.jaas.config", PLAIN_LOGIN "own;"}},
        {{"value.converter.basic.auth.credentials.source", "SASL_INHERIT"},
         {"value.converter", "AvroConverter"},
         {"value.converter.schema.registry.url", "http://localhost:2"}},
        {{"millrace.kafka.plugin.library.paths", "absent"}},
        {{"millrace.source.properties", "[ssl.providers=absent]"}},
        {{"millrace.sink.plugin", "file"}},
        {{"transforms.t.type", "millrace.filter"}, {"transforms", "t"}},
        {{"tasks.max", "0"}},
        {{"zkPath", "relative"}, {"exactlyOnce", "true"}},
    };
    struct verdict verdict;
    struct config config;

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        if (post(guarded_worker, cases[i], &verdict, &config))
            fail_msg("%s was accepted", cases[i][0].key);
        assert_string_equal(verdict.key, cases[i][0].key);
        assert_null(strstr(verdict.problem, "s3cr3t"));
    }
}

static const void *
option_of(const struct plugin_config *stage, const char *key)
{
    return (const char *)stage->prototype +
           millrace_option_find(stage->plugin->options, key)->offset;
}

static void
a_stranger_gets_what_is_allowed_and_no_more(void **state)
{
    static const struct millrace_pair settings[] = {
        {"password", "${env:OPEN_PASSWORD}"},
        {"username", "${ENV:CLOSED}"},
        {"database", "${env:OPEN_REFERENCE}"},
        {OVERRIDE "bootstrap.servers", "localhost:2"},
        {OVERRIDE "sasl.jaas.config", PLAIN_LOGIN "own;"},
        {OVERRIDE "plugin.library.paths", "absent"},
        {OVERRIDE "sasl.kerberos.kinit.cmd", "true"},
        {NULL, NULL},
    };
    struct millrace_pair without_colon[MILLRACE_COUNT(settings)];
    struct verdict verdict;
    struct config config;

    (void)state;
    /* The undeclared provider's text stays, and a user's name cannot have a colon. */
    assert_false(post(guarded_worker, settings, &verdict, &config));
    assert_string_equal(verdict.key, "username");

    memcpy(without_colon, settings, sizeof settings);
    without_colon[1].value = "u";
    if (!post(guarded_worker, without_colon, &verdict, &config))
        fail_msg("%s", verdict.problem);

    const struct pipeline_config *const pipeline = config.pipelines;
    const struct millrace_pairs *const properties = option_of(&pipeline->source, "properties");
    assert_string_equal(*(const char *const *)option_of(&pipeline->sink, "password"), "open");
    assert_string_equal(*(const char *const *)option_of(&pipeline->sink, "database"),
                        "${env:CLOSED}");
    assert_string_equal(millrace_pairs_find(*properties, "sasl.password"), "own");
    assert_null(millrace_pairs_find(*properties, "plugin.library.paths"));
    assert_null(millrace_pairs_find(*properties, "sasl.kerberos.kinit.cmd"));
    assert_string_equal(millrace_pairs_find(pipeline->original, "password"),
                        "${env:OPEN_PASSWORD}");
    config_release(&config);
}

static void
secrets_are_told_from_the_rest(void **state)
{
    static const struct millrace_pair secret[] = {
        {"password", "x"},
        {"password", "x${env:A}"},
        {"password", "${a:b}"},
        {"jdbcConnectionProperties", "http_header_Authorization=Bearer x"},
        {OVERRIDE "sasl.jaas.config", "x"},
        {"value.converter.basic.auth.user.info", "${env:U}:x"},
        {"value.converter.schema.registry.url", "https://u:x@registry"},
        {"jdbcConnectionProperties", "?ssl=true&password=x"},
    };
    static const struct millrace_pair open[] = {
        {"password", "${file:/a:b}"},
        {"password", ""},
        {"key.converter", "x"},
        {"value.converter.basic.auth.credentials.source", "URL"},
    };

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(secret); i++)
        assert_true(connect_is_secret(secret[i]));
    for (size_t i = 0; i < MILLRACE_COUNT(open); i++)
        assert_false(connect_is_secret(open[i]));
}

static void
expect_table(const char *manual, const char *heading, struct millrace_buffer *rows)
{
    const char *const section = strstr(manual, heading);

    assert_non_null(section);

    const char *const table = strstr(section, "|---|\n") + strlen("|---|\n");
    for (size_t at = 0; at < rows->length; at += strcspn(rows->data + at, "\n") + 1) {
        const size_t length = strcspn(rows->data + at, "\n");

        if (strncmp(table + at, rows->data + at, length + 1) != 0)
            fail_msg("docs/connect.md lacks this row here: %.*s", (int)length, rows->data + at);
    }
    assert_int_not_equal(table[rows->length], '|');
    millrace_buffer_release(rows);
}

static void
expect_keys(const char *manual, const char *heading, const struct connect_key *keys)
{
    static const char *const treatments[] = {"Works", "No meaning", "Refused"};
    struct millrace_buffer rows = {0};

    for (const struct connect_key *key = keys; key->name != NULL; key++) {
        assert_ptr_equal(key_find(keys, key->name), key); /* no earlier row hides it */
        assert_true(millrace_buffer_printf(&rows, "| `%s` | %s | %s |\n", key->name,
                                           treatments[key->treatment], key->help));
    }
    expect_table(manual, heading, &rows);
}

static void
the_manual_has_every_key_and_class(void **state)
{
    struct millrace_buffer manual = {0};
    struct millrace_buffer rows = {0};
    struct millrace_error error;

    (void)state;
    assert_int_equal(textfile_read(SOURCE_DIRECTORY "/docs/connect.md", &manual, &error),
                     MILLRACE_OK);
    expect_keys(manual.data, "### Connector\n", connect_connector_keys);
    expect_keys(manual.data, "### Worker\n", worker_keys);
    expect_keys(manual.data, "### Kafka clients\n", client_keys);
    expect_keys(manual.data, "### Converters\n", converter_keys);
    for (const struct connect_class *row = connect_classes; row->name != NULL; row++)
        assert_true(millrace_buffer_printf(&rows, "| `%s` | %s | `%s` |\n", row->name, row->type,
                                           row->native));
    expect_table(manual.data, "### Classes\n", &rows);
    millrace_buffer_release(&manual);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stranger_stays_within_bounds),
        cmocka_unit_test(a_stranger_gets_what_is_allowed_and_no_more),
        cmocka_unit_test(secrets_are_told_from_the_rest),
        cmocka_unit_test(the_manual_has_every_key_and_class),
    };

    if (setenv("MILLRACE_PLUGIN_PATH",
               BUILT("sources") ":" BUILT("converters") ":" BUILT("transforms") ":" BUILT("sinks"),
               1) != 0 ||
        setenv("OPEN_PASSWORD", "open", 1) != 0 ||
        setenv("OPEN_REFERENCE", "${env:CLOSED}", 1) != 0 || setenv("CLOSED", "s3cr3t", 1) != 0)
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
