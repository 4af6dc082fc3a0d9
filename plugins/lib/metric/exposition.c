/* Prometheus's text format.
 * SPDX-License-Identifier: Apache-2.0 */
#include "series.h"

#include <millrace/utf8.h>

#include <inttypes.h>
#include <stdio.h>

#define LONGEST_LABEL_VALUE 512
#define MILLION 1000000

struct numeral {
    char text[sizeof "-9223372036854775808.000000"];
};

static bool
is_name(const char *name)
{
    static const char legal[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

    return name != NULL && name[0] != '\0' && (name[0] < '0' || name[0] > '9') &&
           name[strspn(name, legal)] == '\0';
}

bool
metric_is_well_formed(const struct millrace_metric_family *declared)
{
    const char *const *const labels = declared->labels;

    for (size_t i = 0; i < MILLRACE_METRIC_LABELS && labels[i] != NULL; i++) {
        if (!is_name(labels[i]) || strcmp(labels[i], "pipeline") == 0 ||
            strcmp(labels[i], "le") == 0 || strncmp(labels[i], "__", 2) == 0)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(labels[earlier], labels[i]) == 0)
                return false;
        }
    }
    return is_name(declared->name) && declared->kind <= MILLRACE_HISTOGRAM_OF_SIZES;
}

/* A scraper drops the whole page for one bad byte, so those become U+FFFD. */
static bool
append_escaped(struct millrace_buffer *output, const char *string, bool quoted)
{
    struct millrace_text rest = {string, strnlen(string, LONGEST_LABEL_VALUE)};

    while (rest.length > 0) {
        const size_t length = millrace_utf8_character_length(rest);
        struct millrace_text piece = {rest.data, length};

        if (*rest.data == '\n')
            piece = millrace_text_of("\\n");
        else if (*rest.data == '\\')
            piece = millrace_text_of("\\\\");
        else if (*rest.data == '"' && quoted)
            piece = millrace_text_of("\\\"");
        else if (length == 0 || (unsigned char)*rest.data < ' ')
            piece = millrace_text_of("\xef\xbf\xbd");
        if (!millrace_buffer_append(output, piece.data, piece.length))
            return false;

        const size_t step = length > 0 ? length : 1;
        rest = (struct millrace_text){rest.data + step, rest.length - step};
    }
    return true;
}

static bool
append_label(struct millrace_buffer *output, const char *name, const char *value)
{
    return millrace_buffer_printf(output, "%s%s=\"", output->length > 0 ? "," : "", name) &&
           append_escaped(output, value != NULL ? value : "", true) &&
           millrace_buffer_append_string(output, "\"");
}

bool
metric_draft_labels(struct millrace_buffer *draft, const char *pipeline, const char *const *names,
                    const char *const *values)
{
    draft->length = 0;
    if (!millrace_buffer_append_string(draft, ""))
        return false;
    if (pipeline != NULL && !append_label(draft, "pipeline", pipeline))
        return false;
    for (size_t i = 0; values != NULL && i < MILLRACE_METRIC_LABELS && names[i] != NULL; i++) {
        if (!append_label(draft, names[i], values[i]))
            return false;
    }
    return true;
}

bool
metric_draft_header(struct millrace_buffer *draft, const struct millrace_metric_family *declared)
{
    static const char *const types[] = {
        [MILLRACE_COUNTER] = "counter",
        [MILLRACE_GAUGE] = "gauge",
        [MILLRACE_COUNTER_OF_MILLIONTHS] = "counter",
        [MILLRACE_GAUGE_OF_MILLIONTHS] = "gauge",
        [MILLRACE_HISTOGRAM_OF_MICROSECONDS] = "histogram",
        [MILLRACE_HISTOGRAM_OF_SIZES] = "histogram",
    };

    draft->length = 0;
    return millrace_buffer_printf(draft, "# HELP %s ", declared->name) &&
           append_escaped(draft, declared->help != NULL ? declared->help : "", false) &&
           millrace_buffer_printf(draft, "\n# TYPE %s %s\n", declared->name, types[declared->kind]);
}

/* Exactly, and whatever the locale. */
static struct numeral
spell(enum millrace_metric_kind kind, int64_t value)
{
    struct numeral numeral;

    if (kind == MILLRACE_COUNTER || kind == MILLRACE_GAUGE || kind == MILLRACE_HISTOGRAM_OF_SIZES) {
        (void)snprintf(numeral.text, sizeof numeral.text, "%" PRId64, value);
        return numeral;
    }

    const uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int length = snprintf(numeral.text, sizeof numeral.text, "%s%" PRIu64 ".%06" PRIu64,
                          value < 0 ? "-" : "", size / MILLION, size % MILLION);
    while (numeral.text[length - 1] == '0')
        length--;
    numeral.text[numeral.text[length - 1] == '.' ? length - 1 : length] = '\0';
    return numeral;
}

static bool
render_sample(const struct family *family, const char *suffix, const struct millrace_metric *series,
              struct numeral value, struct millrace_buffer *output)
{
    const bool labelled = series->labels[0] != '\0';

    return millrace_buffer_printf(output, "%s%s%s%s%s %s\n", family->name, suffix,
                                  labelled ? "{" : "", series->labels, labelled ? "}" : "",
                                  value.text);
}

/* The count is the sum of the buckets as they were read, so the two agree while others observe. */
static bool
render_histogram(const struct family *family, const struct millrace_metric *series,
                 struct millrace_buffer *output)
{
    const struct bounds bounds = series->bounds;
    int64_t count = 0;

    for (size_t i = 0; i <= bounds.count; i++) {
        const struct numeral bound =
            i < bounds.count ? spell(family->kind, bounds.items[i]) : (struct numeral){"+Inf"};

        count += atomic_load_explicit(&series->buckets[i], memory_order_relaxed);
        if (!millrace_buffer_printf(output, "%s_bucket{%s%sle=\"%s\"} %" PRId64 "\n", family->name,
                                    series->labels, series->labels[0] != '\0' ? "," : "",
                                    bound.text, count))
            return false;
    }
    return render_sample(family, "_sum", series, spell(family->kind, millrace_metric_value(series)),
                         output) &&
           render_sample(family, "_count", series, spell(MILLRACE_COUNTER, count), output);
}

static bool
render_series(const struct family *family, const struct millrace_metric *series,
              struct millrace_buffer *output)
{
    if (series->bounds.count > 0)
        return render_histogram(family, series, output);
    return render_sample(family, "", series, spell(family->kind, millrace_metric_value(series)),
                         output);
}

bool
metric_render_family(const struct family *family, struct millrace_buffer *output)
{
    bool headed = false;

    for (const struct share *share = family->shares; share != NULL; share = share->next) {
        for (const struct millrace_metric *series = TAILQ_FIRST(&share->series); series != NULL;
             series = TAILQ_NEXT(series, in_share)) {
            if (!headed && !millrace_buffer_append_string(output, family->header))
                return false;
            headed = true;
            if (!render_series(family, series, output))
                return false;
        }
    }
    return true;
}
