/* The checks of what a plugin says about itself, and of how it takes odd settings.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/checks.h"
#include "conformance/course.h"

#include <millrace/json.h>

#include <inttypes.h>
#include <stdio.h>

#define SHORT_COURSE 10
#define LONG_TEXT_SIZE 5000
#define SECRET "s3cr3t"

static bool
is_sentence(const char *text)
{
    return text != NULL && text[0] != '\0' && text[strlen(text) - 1] == '.';
}

void
check_description(const struct subject *subject)
{
    const struct millrace_plugin *const plugin = subject->plugin;
    size_t count = 0;

    if (plugin->summary == NULL || plugin->summary[0] == '\0' || is_sentence(plugin->summary) ||
        strchr(plugin->summary, '\n') != NULL)
        watch_conclude(GRADE_FAILED, "the summary must be one line, with no full stop");
    for (const struct millrace_option *row = plugin->options; row->member != NULL; row++, count++) {
        const char *const key = millrace_option_key(row);

        if (!is_sentence(row->help))
            watch_conclude(GRADE_FAILED, "the help of %s must be whole sentences", key);
        if (millrace_option_find(plugin->options, key) != row)
            watch_conclude(GRADE_FAILED, "two options are called %s", key);
        if (row->required && row->fallback != NULL)
            watch_conclude(GRADE_FAILED, "%s is required, yet has a default", key);
    }
    if (plugin->extension != NULL) {
        watch_enter("extension");
        if (plugin->extension(subject->prototype, "example.unheard-of/1") != NULL)
            watch_blame("claims an ability that it cannot know; answer NULL to any other id");
        watch_leave();
    }
    watch_conclude(GRADE_PASSED, "%zu option%s", count, count == 1 ? "" : "s");
}

/* Returns whether the setting was one that the core would let through. A source or a sink is not
 * opened, since it would act on the odd name of a file or host. */
static bool
try_setting(const struct subject *subject, const struct millrace_option *row, const char *text)
{
    const enum millrace_kind kind = subject->plugin->kind;
    struct course course = {.length = SHORT_COURSE, .offline = true};
    struct millrace_arena arena = {0};
    struct trial trial;

    trial_begin(&trial, subject);
    watch_describe_run("when %s is %s", millrace_option_key(row),
                       text != NULL ? millrace_text_excerpt(millrace_text_of(text)).text : "empty");

    const struct millrace_list texts = {&text, text != NULL ? 1 : 0};
    const bool valid =
        millrace_option_set(row, trial.self, texts, &arena, &trial.error) == MILLRACE_OK;
    if (valid && trial_check(&trial) != MILLRACE_OK && row->secret &&
        strstr(trial.error.message, SECRET) != NULL)
        watch_blame("shows a secret in its error: %s", trial.error.message);
    if (valid && (kind == MILLRACE_KIND_CONVERTER || kind == MILLRACE_KIND_TRANSFORM))
        course_run(&course, subject, &trial);
    else
        trial_end(&trial);
    millrace_arena_release(&arena);
    return valid;
}

static size_t
try_number(const struct subject *subject, const struct millrace_option *row, int64_t number)
{
    const char *const unit = row->type == MILLRACE_OPTION_TYPE_SIZE       ? "B"
                             : row->type == MILLRACE_OPTION_TYPE_DURATION ? "ms"
                                                                          : "";
    char text[32];

    (void)snprintf(text, sizeof text, "%" PRId64 "%s", number, unit);
    return try_setting(subject, row, text) ? 1 : 0;
}

static size_t
try_option(const struct subject *subject, const struct millrace_option *row)
{
    static char long_text[LONG_TEXT_SIZE];
    static const char odd_secret[] = SECRET " \r\n";
    static const char *const texts[] = {
        "", "true", "false", ":", "=", "a=", "a:b", "(\\", "%s%n", "\xFF\n", odd_secret, long_text};
    size_t count = 0;

    memset(long_text, 'x', sizeof long_text - 1);
    for (size_t i = 0; i < MILLRACE_COUNT(texts); i++)
        count += try_setting(subject, row, texts[i]) ? 1 : 0;
    for (size_t i = 0; row->choices != NULL && row->choices[i] != NULL; i++)
        count += try_setting(subject, row, row->choices[i]) ? 1 : 0;
    if (!row->required &&
        (row->type == MILLRACE_OPTION_TYPE_LIST || row->type == MILLRACE_OPTION_TYPE_PAIRS))
        count += try_setting(subject, row, NULL) ? 1 : 0;
    count += try_number(subject, row, row->minimum);
    return count + try_number(subject, row, row->maximum != 0 ? row->maximum : INT64_MAX);
}

void
check_odd_options(const struct subject *subject)
{
    size_t count = 0;

    for (const struct millrace_option *row = subject->plugin->options; row->member != NULL; row++)
        count += try_option(subject, row);
    watch_conclude(count > 0 ? GRADE_PASSED : GRADE_SKIPPED, "%zu settings", count);
}
