/* Following an expression back through defaults and views.
 * SPDX-License-Identifier: Apache-2.0 */
#include "stability.h"

#include "sql.h"

#include <strings.h>

#define MOST_STEPS 2000
#define DEEPEST_CHAIN 64

/* In any letter case. Those that end in "*" are beginnings of names. */
static const char *const changing_functions[] = {
    "now",
    "now64",
    "nowInBlock*",
    "today",
    "yesterday",
    "curdate",
    "current_date",
    "current_timestamp",
    "localtime*",
    "UTCTimestamp",
    "UTC_timestamp",
    "rand*",
    "generateUUID*",
    "generateULID",
    "generateSnowflakeID",
    "generateSerialID",
    "dateTimeToUUIDv7",
    "rowNumberIn*",
    "blockNumber",
    "blockSize",
    "queryID",
    "query_id",
    "initialQuery*",
    "initial_query*",
    "currentQueryID",
    "uptime",
    "hostName",
    "FQDN",
    "serverUUID",
};

/* These need no brackets, unless a column has their name. */
static const char *const changing_words[] = {
    "current_timestamp", "current_date", "curdate", "localtime",
    "localtimestamp",    "now",          "today",   "UTC_timestamp",
};

static const char *const combinators[] = {
    "If",      "Array",    "Map",    "State",     "SimpleState", "Merge",
    "ForEach", "Distinct", "OrNull", "OrDefault", "Resample",    "Arg",
};

/* An expression that is being read. */
struct step {
    const struct step *outer;
    size_t depth;
    const struct scope *scope;
    bool in_view; /* its names are the view's aliases and the source's columns */
    struct millrace_text alias;
    const struct millrace_text *column;
};

struct search {
    const struct rows *aggregates;
    struct instability *fault;
    size_t steps;
};

static bool inspect(struct search *search, const struct step *step,
                    struct millrace_text expression);

static bool
is_changing(struct millrace_text function)
{
    for (size_t i = 0; i < MILLRACE_COUNT(changing_functions); i++) {
        const char *const name = changing_functions[i];
        const size_t length = strcspn(name, "*");

        if ((name[length] == '*' ? function.length >= length : function.length == length) &&
            strncasecmp(function.data, name, length) == 0)
            return true;
    }
    return false;
}

static bool
is_changing_word(struct millrace_text word)
{
    for (size_t i = 0; i < MILLRACE_COUNT(changing_words); i++) {
        if (millrace_text_equal_fold(word, millrace_text_of(changing_words[i])))
            return true;
    }
    return false;
}

static bool
is_aggregate(const struct rows *aggregates, struct millrace_text function)
{
    for (size_t row = 0; row < aggregates->count; row++) {
        const struct millrace_text name = rows_at(aggregates, row)[0];

        if (millrace_text_equal_fold(function, name))
            return true;
        if (!millrace_text_starts_with(function, name))
            continue;

        const struct millrace_text rest = {function.data + name.length,
                                           function.length - name.length};
        for (size_t i = 0; i < MILLRACE_COUNT(combinators); i++) {
            if (millrace_text_starts_with(rest, millrace_text_of(combinators[i])))
                return true;
        }
    }
    return false;
}

static const struct millrace_text *
find_column(const struct scope *scope, struct token name)
{
    for (size_t row = 0; row < scope->columns.count; row++) {
        if (token_names(name, rows_at(&scope->columns, row)[COLUMN_NAME]))
            return rows_at(&scope->columns, row);
    }
    return NULL;
}

/* In "toDate(day) AS day", the inner name is the source's column. */
static bool
is_being_read(const struct step *step, const struct scope *scope, struct millrace_text alias)
{
    for (; step != NULL; step = step->outer) {
        if (step->scope == scope && step->in_view && millrace_text_equal(step->alias, alias))
            return true;
    }
    return false;
}

/* False if the scope's view has no such alias; else `unstable` is the verdict on it. */
static bool
follow_alias(struct search *search, const struct step *outer, const struct scope *scope,
             struct millrace_text name, bool *unstable)
{
    if (scope->view == NULL || is_being_read(outer, scope, name))
        return false;

    const struct millrace_text expression = sql_aliased(scope->query, name);
    const struct step step = {outer, outer->depth + 1, scope, .in_view = true, .alias = name};
    *unstable = expression.length > 0 && inspect(search, &step, expression);
    return expression.length > 0;
}

static bool
inspect_column(struct search *search, const struct step *outer, const struct scope *scope,
               struct token name)
{
    const struct millrace_text *const column = find_column(scope, name);
    bool unstable = false;

    if (column == NULL)
        return false;

    const char *const kind = column[COLUMN_DEFAULT_KIND].data;
    if (scope->source != NULL && strcmp(kind, "MATERIALIZED") != 0 && strcmp(kind, "ALIAS") != 0) {
        if (follow_alias(search, outer, scope, column[COLUMN_NAME], &unstable))
            return unstable;
        if (find_column(scope->source, name) != NULL &&
            (scope->view == NULL || sql_may_select(scope->query, column[COLUMN_NAME])))
            return inspect_column(search, outer, scope->source, name);
    }

    const struct step step = {outer, outer->depth + 1, scope, .column = column};
    return inspect(search, &step, column[COLUMN_DEFAULT_EXPRESSION]);
}

static bool
blame(const struct search *search, const struct step *step, struct millrace_text function,
      bool aggregate)
{
    *search->fault =
        (struct instability){function, aggregate, step->scope, step->column, step->in_view};
    return true;
}

static bool
inspect_name(struct search *search, const struct step *step, struct token name)
{
    const struct scope *const scope = step->in_view ? step->scope->source : step->scope;
    bool unstable = false;

    if (step->in_view && follow_alias(search, step, step->scope, name.text, &unstable))
        return unstable;
    if (is_changing_word(name.text) && find_column(scope, name) == NULL)
        return blame(search, step, name.text, false);
    return inspect_column(search, step, scope, name);
}

static bool
inspect(struct search *search, const struct step *step, struct millrace_text expression)
{
    if (expression.length > 0 && (++search->steps > MOST_STEPS || step->depth > DEEPEST_CHAIN))
        return blame(search, step, millrace_text_of(""), false);

    for (struct token token = sql_next(&expression); token.kind != TOKEN_END;
         token = sql_next(&expression)) {
        if (token.kind != TOKEN_WORD && token.kind != TOKEN_NAME)
            continue;
        if (!token_is(sql_peek(expression), "(")) {
            if (inspect_name(search, step, token))
                return true;
        } else if (is_changing(token.text)) {
            return blame(search, step, token.text, false);
        } else if (step->in_view && is_aggregate(search->aggregates, token.text)) {
            return blame(search, step, token.text, true);
        }
    }
    return false;
}

bool
stability_find_fault(const struct scope *scope, struct millrace_text expression,
                     const struct rows *aggregates, struct instability *fault)
{
    struct search search = {.aggregates = aggregates, .fault = fault};
    const struct step step = {.scope = scope};

    return inspect(&search, &step, expression);
}
