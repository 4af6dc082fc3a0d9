/* Pinned and forbidden settings.
 * SPDX-License-Identifier: Apache-2.0 */
#include "settings.h"

#include <stdio.h>
#include <strings.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define UNREACHABLE_SIZE "1000000000000000"
#define UNREACHABLE_ROWS "4294967296" /* the server warns of any more */
#define FIRST_FOR_TEXT "input_format_parallel_parsing"

/* What another value would do. At-least-once delivery can bear the first three. */
enum harm {
    STOPS_DEDUPLICATION, /* these override each other, so the user's choice replaces them all */
    REPEATS_ROWS,
    ANSWERS_EARLY, /* with a warning */
    LOSES_ROWS,
    CHANGES_VALUES,
    BLOCKS_FOR_EVER
};

static const char *const harms[] = {
    [STOPS_DEDUPLICATION] = "would store a retried batch twice",
    [REPEATS_ROWS] = "could store a retried batch twice",
    [ANSWERS_EARLY] = "would report rows as stored before they are",
    [LOSES_ROWS] = "could report rows as stored that are not",
    [CHANGES_VALUES] = "could change values or misread them",
    [BLOCKS_FOR_EVER] = "could refuse a batch for ever, as batches are never split",
};

static const struct pin {
    const char *name;
    const char *value;
    enum harm harm;
    const char *alias;
} pins[] = {
    {"insert_deduplicate", "1", STOPS_DEDUPLICATION, NULL},
    {"async_insert_deduplicate", "1", STOPS_DEDUPLICATION, NULL},
    {"insert_select_deduplicate", "1", STOPS_DEDUPLICATION, NULL},
    {"deduplicate_insert", "enable", STOPS_DEDUPLICATION, NULL},
    /* Our only SELECT reads the request's own block, which is stable whatever the server thinks. */
    {"deduplicate_insert_select", "enable_even_for_bad_queries", STOPS_DEDUPLICATION, NULL},
    {"deduplicate_blocks_in_dependent_materialized_views", "1", REPEATS_ROWS, NULL},
    /* A token covers block boundaries, so nothing may cut a block, or a view's output. */
    {"min_insert_block_size_rows", UNREACHABLE_ROWS, REPEATS_ROWS, NULL},
    {"min_insert_block_size_bytes", UNREACHABLE_SIZE, REPEATS_ROWS, NULL},
    {"min_insert_block_size_rows_for_materialized_views", "0", REPEATS_ROWS, NULL},
    {"min_insert_block_size_bytes_for_materialized_views", "0", REPEATS_ROWS, NULL},
    {"use_strict_insert_block_limits", "0", REPEATS_ROWS, NULL},
    {"max_insert_threads", "1", REPEATS_ROWS, NULL},
    {"insert_distributed_one_random_shard", "0", REPEATS_ROWS, NULL},
    {"distributed_foreground_insert", "1", REPEATS_ROWS, "insert_distributed_sync"},
    {"wait_for_async_insert", "1", ANSWERS_EARLY, NULL},
    {"materialized_views_ignore_errors", "0", LOSES_ROWS, NULL},
    {"input_format_connection_handling", "0", LOSES_ROWS, NULL},
    {"timeout_overflow_mode", "throw", LOSES_ROWS, NULL},
    {"read_overflow_mode", "throw", LOSES_ROWS, NULL},
    {"limit", "0", LOSES_ROWS, NULL},
    {"offset", "0", LOSES_ROWS, NULL},
    {"input_format_native_allow_types_conversion", "0", CHANGES_VALUES, NULL},
    {"input_format_native_decode_types_in_binary_format", "0", CHANGES_VALUES, NULL},
    {"input_format_null_as_default", "1", CHANGES_VALUES, NULL},
    {"input_format_defaults_for_omitted_fields", "1", CHANGES_VALUES, NULL},
    {"insert_null_as_default", "1", CHANGES_VALUES, NULL},
    {"throw_on_max_partitions_per_insert_block", "0", BLOCKS_FOR_EVER, NULL},

    /* From here on, only for text. It too is to be one block, in which every row is data. */
    {FIRST_FOR_TEXT, "0", REPEATS_ROWS, NULL},
    {"max_insert_block_size", UNREACHABLE_ROWS, REPEATS_ROWS, "max_insert_block_size_rows"},
    {"max_insert_block_size_bytes", "0", REPEATS_ROWS, NULL},
    {"input_format_max_block_size_bytes", "0", REPEATS_ROWS, NULL},
    {"input_format_max_block_wait_ms", "0", REPEATS_ROWS, NULL},
    {"input_format_allow_errors_num", "0", LOSES_ROWS, NULL},
    {"input_format_allow_errors_ratio", "0", LOSES_ROWS, NULL},
    {"input_format_csv_detect_header", "0", LOSES_ROWS, NULL},
    {"input_format_tsv_detect_header", "0", LOSES_ROWS, NULL},
    {"input_format_csv_skip_first_lines", "0", LOSES_ROWS, NULL},
    {"input_format_tsv_skip_first_lines", "0", LOSES_ROWS, NULL},
    {"input_format_csv_skip_trailing_empty_lines", "0", LOSES_ROWS, NULL},
    {"input_format_tsv_skip_trailing_empty_lines", "0", LOSES_ROWS, NULL},
    {"input_format_csv_allow_cr_end_of_line", "0", CHANGES_VALUES, NULL},
    {"input_format_tsv_crlf_end_of_line", "0", CHANGES_VALUES, NULL},
    {"input_format_column_name_matching_mode", "auto", CHANGES_VALUES, NULL},
    {"allow_settings_after_format_in_insert", "0", CHANGES_VALUES, NULL},
};

_Static_assert(MILLRACE_COUNT(pins) <= 64, "a settings_set has a bit for each");

/* Parameters of the HTTP interface that are the sink's own to set. */
static const char *const reserved_names[] = {
    "compress", "database",   "decompress",    "default_format",  "insert_deduplication_token",
    "password", "query",      "query_id",      "session_check",   "session_id",
    "user",     "stacktrace", "close_session", "session_timeout", "wait_end_of_query",
};

static const char *const lookup_names[] = {"quota_key", "role", "session_timezone"};

static bool
is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static const struct pin *
find_pin(const char *name, settings_set among)
{
    for (size_t i = 0; i < MILLRACE_COUNT(pins); i++) {
        if ((among >> i & 1) == 0)
            continue;
        if (strcmp(name, pins[i].name) == 0 ||
            (pins[i].alias != NULL && strcmp(name, pins[i].alias) == 0))
            return &pins[i];
    }
    return NULL;
}

bool
settings_means(const char *written, const char *value)
{
    if (strcasecmp(written, "true") == 0)
        written = "1";
    else if (strcasecmp(written, "false") == 0)
        written = "0";
    return strcmp(written, value) == 0;
}

static enum millrace_status
check_one(struct millrace_pair setting, settings_set pinned, enum millrace_delivery delivery,
          struct millrace_error *error)
{
    const char *const name = setting.key;

    if (name[0] == '\0' || name[strspn(name, WORD_CHARACTERS ".")] != '\0')
        return millrace_fail_option(
            error, "settings", "\"%s\" is not the name of a setting; write \"name=value\"", name);
    if (is_among(name, reserved_names, MILLRACE_COUNT(reserved_names)))
        return millrace_fail_option(error, "settings",
                                    "%s is set by the sink itself; remove it from settings", name);
    if (strcmp(name, "async_insert") == 0 && !settings_means(setting.value, "0") &&
        !settings_means(setting.value, "1"))
        return millrace_fail_option(error, "settings", "async_insert is \"%s\"; write 0 or 1",
                                    setting.value);

    const struct pin *const pin = find_pin(name, pinned);
    if (pin == NULL || settings_means(setting.value, pin->value))
        return MILLRACE_OK;

    const bool bearable = pin->harm <= ANSWERS_EARLY;
    if (bearable && delivery == MILLRACE_DELIVERY_AT_LEAST_ONCE)
        return MILLRACE_OK;
    return millrace_fail_option(error, "settings", "%s=%s %s; remove it%s", name, setting.value,
                                harms[pin->harm],
                                bearable ? ", or set delivery = \"at-least-once\"" : "");
}

static enum millrace_status
check_all(struct millrace_pairs settings, settings_set pinned, enum millrace_delivery delivery,
          struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    for (size_t i = 0; i < settings.count && status == MILLRACE_OK; i++)
        status = check_one(settings.items[i], pinned, delivery, error);
    return status;
}

settings_set
settings_only_for_text(void)
{
    return UINT64_MAX << (find_pin(FIRST_FOR_TEXT, UINT64_MAX) - pins);
}

enum millrace_status
settings_check(struct millrace_pairs settings, enum millrace_delivery delivery,
               struct millrace_error *error)
{
    return check_all(settings, ~settings_only_for_text(), delivery, error);
}

enum millrace_status
settings_check_text(struct millrace_pairs settings, enum millrace_delivery delivery,
                    struct millrace_error *error)
{
    return check_all(settings, settings_only_for_text(), delivery, error);
}

bool
settings_ask_for_async(struct millrace_pairs settings)
{
    const char *const value = millrace_pairs_find(settings, "async_insert");

    return value != NULL && settings_means(value, "1");
}

bool
settings_skip_the_wait(struct millrace_pairs settings)
{
    const char *const value = millrace_pairs_find(settings, "wait_for_async_insert");

    return value != NULL && !settings_means(value, "1");
}

void
settings_list_pinned(struct draft *sql)
{
    for (size_t i = 0; i < MILLRACE_COUNT(pins); i++)
        draft_add(sql, i == 0 ? "?" : ", ?", pins[i].name);
}

settings_set
settings_named_in(const char *text)
{
    settings_set named = 0;

    while (*text != '\0') {
        const struct millrace_text word = {text, strspn(text, WORD_CHARACTERS)};

        for (size_t i = 0; i < MILLRACE_COUNT(pins); i++) {
            if (millrace_text_equal(word, millrace_text_of(pins[i].name)))
                named |= (settings_set)1 << i;
        }
        text += word.length > 0 ? word.length : 1;
    }
    return named;
}

static settings_set
pins_replaced_by(const struct pin *replaced)
{
    settings_set set = 0;

    for (size_t i = 0; i < MILLRACE_COUNT(pins); i++) {
        if (&pins[i] == replaced ||
            (replaced->harm == STOPS_DEDUPLICATION && pins[i].harm == STOPS_DEDUPLICATION))
            set |= (settings_set)1 << i;
    }
    return set;
}

void
settings_for_insert(struct draft *parameters, struct millrace_pairs settings, settings_set known,
                    bool async)
{
    const settings_set applying = known | ~settings_only_for_text();

    for (size_t i = 0; i < settings.count; i++) {
        const struct millrace_pair setting = settings.items[i];
        const struct pin *const pin = find_pin(setting.key, applying);

        if (strcmp(setting.key, "async_insert") == 0 ||
            (pin != NULL && settings_means(setting.value, pin->value)))
            continue;
        if (pin != NULL)
            known &= ~pins_replaced_by(pin);
        draft_parameter(parameters, setting.key, setting.value);
    }
    for (size_t i = 0; i < MILLRACE_COUNT(pins); i++) {
        if ((known >> i & 1) != 0)
            draft_parameter(parameters, pins[i].name, pins[i].value);
    }
    draft_parameter(parameters, "async_insert", async ? "1" : "0");
}

static bool
is_type_allowance(const char *name)
{
    const char *const last_word = strrchr(name, '_');

    return (strncmp(name, "allow_", 6) == 0 || strncmp(name, "enable_", 7) == 0) &&
           (strcmp(last_word, "_type") == 0 || strcmp(last_word, "_types") == 0 ||
            strcmp(last_word, "_codecs") == 0);
}

bool
settings_allow_type(struct draft *parameters, const char *complaint)
{
    while (*complaint != '\0') {
        const size_t length = strspn(complaint, WORD_CHARACTERS);
        char word[80];

        (void)snprintf(word, sizeof word, "%.*s", (int)length, complaint);
        if (is_type_allowance(word) && strstr(draft_string(parameters), word) == NULL) {
            draft_parameter(parameters, word, "1");
            return !parameters->failed;
        }
        complaint += length > 0 ? length : 1;
    }
    return false;
}

void
settings_for_lookup(struct draft *parameters, struct millrace_pairs settings)
{
    for (size_t i = 0; i < settings.count; i++) {
        if (is_among(settings.items[i].key, lookup_names, MILLRACE_COUNT(lookup_names)))
            draft_parameter(parameters, settings.items[i].key, settings.items[i].value);
    }
}
