/* millrace plugins: what is installed, and each plugin's options.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "loader/loader.h"
#include "log/log.h"
#include "report/report.h"

#define HELP_INDENT 6
#define LINE_WIDTH 80

struct survey {
    struct millrace_arena arena;
    struct millrace_list directories;
    const char *wanted;  /* NULL for all */
    const char *nearest; /* to `wanted` */
    json_t *plugins;
    bool some_broken;
};

static const char *
type_name(enum millrace_option_type type)
{
    static const char *const names[] = {"unknown",  "text",   "boolean", "integer", "size",
                                        "duration", "choice", "list",    "pairs"};

    return names[(size_t)type < MILLRACE_COUNT(names) ? type : 0];
}

/* Without a fallback the member is zero, which for two types is a value worth naming. */
static const char *
default_of(const struct millrace_option *option)
{
    if (option->fallback != NULL || option->required)
        return option->secret ? NULL : option->fallback;
    if (option->type == MILLRACE_OPTION_TYPE_CHOICE)
        return option->choices[0];
    return option->type == MILLRACE_OPTION_TYPE_BOOL ? "false" : NULL;
}

static json_t *
describe_option(const struct millrace_option *option)
{
    json_t *choices = json_array();

    for (size_t i = 0; option->choices != NULL && option->choices[i] != NULL; i++)
        choices = with_item(choices, report_text(option->choices[i]));
    return json_pack("{so ss sb sb so so so}", "key", report_text(millrace_option_key(option)),
                     "type", type_name(option->type), "required", option->required, "secret",
                     option->secret, "default", report_text(default_of(option)), "choices", choices,
                     "help", report_text(option->help));
}

static json_t *
describe_plugin(const struct loaded_plugin *loaded)
{
    const struct millrace_plugin *const plugin = loaded->plugin;
    json_t *options = json_array();

    for (const struct millrace_option *row = plugin->options; row->member != NULL; row++)
        options = with_item(options, describe_option(row));
    return json_pack("{ss so so so so}", "kind", kind_name(plugin->kind), "name",
                     report_text(plugin->name), "summary", report_text(plugin->summary), "path",
                     report_text(loaded->path), "options", options);
}

/* False if memory has run out. A broken plugin is reported, and hides none of the others. */
static bool
survey_kind(struct survey *survey, enum millrace_kind kind)
{
    struct millrace_list names;

    if (!loader_names(survey->directories, kind, &survey->arena, &names))
        return false;
    if (survey->wanted != NULL && survey->nearest == NULL)
        survey->nearest = millrace_text_nearest(survey->wanted, names.items, names.count);
    for (size_t i = 0; i < names.count; i++) {
        struct loaded_plugin loaded;
        struct millrace_error error;

        if (survey->wanted != NULL && !millrace_text_equal_fold(millrace_text_of(survey->wanted),
                                                                millrace_text_of(names.items[i])))
            continue;
        if (loader_load(survey->directories, kind, names.items[i], &survey->arena, &loaded,
                        &error) != MILLRACE_OK) {
            log_complain("millrace: %s", error.message);
            survey->some_broken = true;
        } else if (json_array_append_new(survey->plugins, describe_plugin(&loaded)) != 0) {
            return false;
        }
    }
    return true;
}

static void
print_wrapped(const char *text)
{
    const size_t room = LINE_WIDTH - HELP_INDENT;

    while (*text != '\0') {
        size_t length = strlen(text);

        if (length > room) {
            const char *const space = memrchr(text, ' ', room + 1);

            length = space != NULL ? (size_t)(space - text) : strcspn(text, " ");
        }
        printf("%*s%.*s\n", HELP_INDENT, "", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

static void
print_option(const json_t *option)
{
    const json_t *const choices = json_object_get(option, "choices");

    printf("\n  %s: ", report_string(option, "key"));
    if (json_array_size(choices) == 0)
        printf("%s", report_string(option, "type"));
    for (size_t i = 0; i < json_array_size(choices); i++)
        printf("%s\"%s\"", i > 0 ? " | " : "", json_string_value(json_array_get(choices, i)));
    if (json_is_true(json_object_get(option, "required")))
        printf(", required");
    if (json_is_true(json_object_get(option, "secret")))
        printf(", secret");
    if (json_is_string(json_object_get(option, "default")))
        printf(", default \"%s\"", report_string(option, "default"));
    printf("\n");
    print_wrapped(report_string(option, "help"));
}

static void
print_details(const json_t *plugins)
{
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        const json_t *const plugin = json_array_get(plugins, i);
        const json_t *const options = json_object_get(plugin, "options");

        printf("%s%s %s: %s\n%s\n", i > 0 ? "\n" : "", report_string(plugin, "kind"),
               report_string(plugin, "name"), report_string(plugin, "summary"),
               report_string(plugin, "path"));
        if (json_array_size(options) == 0)
            printf("\n  It has no options.\n");
        for (size_t j = 0; j < json_array_size(options); j++)
            print_option(json_array_get(options, j));
    }
}

static enum exit_status
survey_and_print(const struct arguments *arguments, struct survey *survey)
{
    static const char *const columns[] = {"kind", "name", "summary", NULL};

    if (survey->plugins == NULL || !loader_search_path(arguments->flags[FLAG_PLUGIN_PATH],
                                                       &survey->arena, &survey->directories))
        return refuse_for_memory();
    for (enum millrace_kind kind = FIRST_KIND; kind <= LAST_KIND; kind++) {
        if (!survey_kind(survey, kind))
            return refuse_for_memory();
    }
    if (survey->wanted != NULL && json_array_size(survey->plugins) == 0) {
        if (survey->some_broken)
            return EXIT_FAULT;
        if (survey->nearest != NULL)
            return refuse_usage("there is no plugin \"%s\"; did you mean \"%s\"?", survey->wanted,
                                survey->nearest);
        return refuse_usage("there is no plugin \"%s\"; `millrace plugins` lists them",
                            survey->wanted);
    }

    if (flag_given(arguments, FLAG_JSON))
        report_json(stdout, survey->plugins);
    else if (survey->wanted != NULL)
        print_details(survey->plugins);
    else
        report_table(survey->plugins, columns);
    return survey->some_broken ? EXIT_FAULT : EXIT_OK;
}

static enum exit_status
plugins(const struct arguments *arguments)
{
    const struct millrace_list operands = arguments->operands;

    if (operands.count > 1)
        return refuse_usage("plugins takes one NAME at most; see millrace plugins --help");

    struct survey survey = {.wanted = operands.count > 0 ? operands.items[0] : NULL,
                            .plugins = json_array()};
    const enum exit_status status = survey_and_print(arguments, &survey);
    json_decref(survey.plugins);
    millrace_arena_release(&survey.arena);
    return status;
}

const struct command plugins_command = {
    .name = "plugins",
    .summary = "list the installed plugins, or one plugin's options",
    .usage = "millrace plugins [OPTION]... [NAME]\n",
    .description = "Lists the installed plugins. With NAME, shows the options, types and defaults\n"
                   "of each plugin of that name.\n",
    .takes = {[FLAG_PLUGIN_PATH] = true, [FLAG_JSON] = true},
    .run = plugins,
};
