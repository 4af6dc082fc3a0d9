/* Transforms and their predicates. A transform's options are Connect's keys in snake case, so the
 * plugin's own table says which there are.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/keys.h"
#include "connect/translation.h"
#include "loader/loader.h"

#define MOST_TRANSFORMS 256

struct transform {
    struct translation *translation;
    struct millrace_text names; /* of all transforms, to tell "a.b" from an option "b" of "a" */
    const char *prefix;
    const struct millrace_plugin *plugin;
    struct node group;
};

static const struct millrace_option *
option_for(const struct transform *transform, const char *name)
{
    static const struct millrace_pair aliases[] = {
        {"blacklist", "exclude"}, {"whitelist", "include"}, {"field", "field_name"}};
    const struct millrace_option *const options = transform->plugin->options;
    char key[64] = "";

    for (size_t i = 0; name[i] != '\0' && i + 1 < sizeof key; i++)
        key[i] = (char)(name[i] == '.' ? '_' : name[i]);

    const struct millrace_option *option = millrace_option_find(options, key);
    for (size_t i = 0; option == NULL && i < MILLRACE_COUNT(aliases); i++) {
        if (strcmp(name, aliases[i].key) == 0)
            option = millrace_option_find(options, aliases[i].value);
    }
    return option;
}

static bool
belongs_to_another(const struct transform *transform, const struct setting *setting)
{
    const size_t own_length = strlen(transform->prefix) - strlen("transforms..");
    const char *const key = setting->key + strlen("transforms.");
    struct millrace_text rest = transform->names;

    for (struct millrace_text name; next_item(&rest, ',', &name);) {
        if (name.length > own_length && strncmp(key, name.data, name.length) == 0 &&
            key[name.length] == '.')
            return true;
    }
    return false;
}

static void
add_option(struct transform *transform, const struct setting *setting, const char *name)
{
    struct draft *const draft = transform->translation->draft;
    const struct millrace_option *const option = option_for(transform, name);

    if (option == NULL) {
        if (strstr(name, "hema_cache_max_size") != NULL) /* which Connect spells "shema" */
            remark(MILLRACE_INFO, setting,
                   "has no meaning here: schemas are cached within `memory`");
        else
            remark(MILLRACE_WARNING, setting, "is unknown, and ignored; see `millrace plugins %s`",
                   transform->plugin->name);
    } else if (option->type == MILLRACE_OPTION_TYPE_LIST) {
        draft_set(draft, &transform->group, millrace_option_key(option),
                  draft_items(draft, setting));
    } else if (option->type == MILLRACE_OPTION_TYPE_STRING || setting_text(setting).length > 0) {
        draft_pass(draft, &transform->group, millrace_option_key(option), setting);
    }
}

static void
add_predicate(struct transform *transform, const struct setting *name)
{
    struct translation *const translation = transform->translation;
    struct draft *const draft = translation->draft;
    const char *const prefix =
        draft_printf(draft, "predicates.%s.", draft_copy(draft, setting_text(name)));
    const struct setting *const type = settings_take(translation->connector, prefix, "type");
    const struct setting *const negate =
        settings_take(translation->connector, transform->prefix, "negate");
    const struct connect_class *const class = class_find(setting_text(type), "predicate");
    struct node when = draft_group(draft);

    if (class == NULL) {
        complain(
            translation->loading, type != NULL ? type->place : name->place,
            "the predicate %.80s has no known type; set it to TopicNameMatches, HasHeaderKey or "
            "RecordIsTombstone of org.apache.kafka.connect.transforms.predicates",
            name->written);
        return;
    }
    if (strcmp(class->native, "tombstone") == 0) {
        put(translation, &when, "tombstone", type, "true");
    } else {
        const char *const key = strcmp(class->native, "has_header") == 0 ? "name" : "pattern";
        const struct setting *const operand = settings_take(translation->connector, prefix, key);

        if (operand == NULL)
            complain(translation->loading, type->place,
                     "the predicate has nothing to look for; set its %s", key);
        draft_pass(draft, &when, class->native, operand);
    }
    if (setting_flag(translation->loading, negate, false))
        put(translation, &when, "negate", negate, "true");
    draft_set(draft, &transform->group, "when", when);
}

/* Confluent's TombstoneHandler is a filter whose predicate is built in. */
static void
select_tombstones(struct transform *transform, const struct setting *type,
                  const struct setting *predicate)
{
    struct translation *const translation = transform->translation;
    const struct setting *const behavior =
        settings_take(translation->connector, transform->prefix, "behavior");

    if (predicate != NULL)
        complain(translation->loading, predicate->place,
                 "TombstoneHandler cannot have a predicate; remove it, since a tombstone makes no "
                 "row in any case");
    if (behavior != NULL && !setting_is(behavior, "ignore") && !setting_is(behavior, "warn"))
        complain(translation->loading, behavior->place,
                 "tombstones can only be dropped and counted; write ignore or warn");
    put(translation, &transform->group, "when.tombstone", type, "true");
}

/* Takes "$Key" or "$Value" off the class. A file may also name a native plugin. */
static bool
choose_plugin(struct transform *transform, const struct setting *type, bool *on_key)
{
    struct translation *const translation = transform->translation;
    struct loading *const loading = translation->loading;
    const char *const written = draft_copy(translation->draft, setting_text(type));
    const char *const part = written + strcspn(written, "$");
    const struct connect_class *const class =
        class_find((struct millrace_text){written, (size_t)(part - written)}, "transformation");
    const char *const native = type->posted ? NULL : after_prefix(written, "millrace.");
    struct loaded_plugin loaded;
    struct millrace_error error;

    *on_key = strcmp(part, "$Key") == 0;
    if (class == NULL && native == NULL)
        return complain(loading, type->place,
                        "%.120s has no counterpart here; find a transform that does its work in "
                        "`millrace plugins`, and write millrace.NAME as the type in a file",
                        type->written);
    if (loader_load(loading->plugin_directories, MILLRACE_KIND_TRANSFORM,
                    class != NULL ? class->native : native, loading->arena, &loaded,
                    &error) != MILLRACE_OK)
        return complain(loading, type->place, "%s", error.message);
    transform->plugin = loaded.plugin;

    const bool has_parts =
        class != NULL && millrace_option_find(loaded.plugin->options, "part") != NULL;
    if (has_parts ? !*on_key && strcmp(part, "$Value") != 0 : part[0] != '\0')
        return complain(loading, type->place, "%.120s is no class; %s", type->written,
                        has_parts ? "end it with $Key or $Value, which a shell needs quoted"
                                  : "remove the $ and what follows it");
    return true;
}

/* Text stays text until something gives it fields. One field is text if a format says so, and
 * otherwise either fields or JSON text, which Connect tells apart only when it sees the value. */
static void
follow_value(struct translation *translation, const char *plugin)
{
    const struct setting *const format = settings_find(translation->connector, "", "insertFormat");

    if (strcmp(plugin, "hoist-field") == 0 || strcmp(plugin, "parse-json") == 0) {
        translation->values_are_text = false;
        translation->values_may_be_json = false;
    } else if (strcmp(plugin, "extract-field") == 0) {
        translation->values_are_text = setting_is(format, "CSV") || setting_is(format, "TSV");
        translation->values_may_be_json = !translation->values_are_text;
    }
}

static bool
build(struct transform *transform, const struct setting *list)
{
    struct translation *const translation = transform->translation;
    const struct settings settings = translation->connector;
    const struct setting *const type = settings_take(settings, transform->prefix, "type");
    const struct setting *const predicate = settings_take(settings, transform->prefix, "predicate");
    bool on_key = false;

    if (type == NULL)
        return complain(translation->loading, list->place,
                        "transforms lists one that has no class; set %.120stype",
                        transform->prefix);
    if (!choose_plugin(transform, type, &on_key) || transform->plugin == NULL)
        return false;

    const char *const plugin = transform->plugin->name;
    transform->group.place = type->place;
    put(translation, &transform->group, "plugin", type, plugin);
    if (on_key)
        put(translation, &transform->group, "part", type, "key");
    else
        follow_value(translation, plugin);
    translation->reads_keys =
        translation->reads_keys || on_key || strcmp(plugin, "key-to-value") == 0;
    if (is_class(setting_text(type), "io.confluent.connect.transforms.TombstoneHandler"))
        select_tombstones(transform, type, predicate);
    else if (predicate != NULL)
        add_predicate(transform, predicate);
    for (size_t i = 0; i < settings.count; i++) {
        struct setting *const setting = &settings.items[i];
        const char *const name = after_prefix(setting->key, transform->prefix);

        if (name == NULL || setting->used || strcmp(name, "negate") == 0 ||
            belongs_to_another(transform, setting))
            continue;
        setting->used = true;
        add_option(transform, setting, name);
    }
    return true;
}

static size_t
count_among(struct millrace_text list, const struct millrace_text *wanted)
{
    size_t count = 0;

    for (struct millrace_text item; next_item(&list, ',', &item);)
        count += wanted == NULL || millrace_text_equal(item, *wanted);
    return count;
}

void
translate_transforms(struct translation *translation)
{
    struct draft *const draft = translation->draft;
    const struct setting *const list = take(translation, "transforms");
    struct millrace_text rest = setting_text(list);
    struct node transforms = draft_list(draft);

    (void)take(translation, "predicates"); /* each is found by the transform that names it */
    if (count_among(rest, NULL) > MOST_TRANSFORMS) {
        complain(translation->loading, list->place, "transforms has too many; list at most %d",
                 MOST_TRANSFORMS);
        return;
    }
    for (struct millrace_text name; next_item(&rest, ',', &name);) {
        struct transform transform = {
            .translation = translation,
            .names = setting_text(list),
            .prefix = draft_printf(draft, "transforms.%s.", draft_copy(draft, name)),
            .group = draft_group(draft),
        };

        if (count_among(rest, &name) > 0)
            complain(translation->loading, list->place,
                     "transforms lists one twice; give each its own name");
        else if (build(&transform, list))
            draft_append(draft, &transforms, transform.group);
    }
    if (translation->values_may_be_json) {
        struct node parser = draft_group(draft);

        put(translation, &parser, "plugin", list, "parse-json");
        draft_append(draft, &transforms, parser);
    }
    draft_set(draft, &translation->pipeline, "transforms", transforms);
}
