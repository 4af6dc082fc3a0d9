/* extract-new-record-state: replace a Debezium envelope by the row in it.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/extension/router.h>
#include <millrace/transform.h>

enum mode {
    MODE_UNSET,
    MODE_TOMBSTONE,
    MODE_DELETE_TO_TOMBSTONE,
    MODE_DROP,
    MODE_REWRITE,
    MODE_REWRITE_WITH_TOMBSTONE
};

/* What becomes of a delete. */
enum deletes {
    DELETES_UNSET,
    DELETES_DROP,
    DELETES_REWRITE,
    DELETES_TO_NULL
};

/* One item of add_fields or add_headers. */
struct reference {
    struct millrace_selector parent; /* has no name for a field of the envelope itself */
    struct millrace_selector field;
    struct millrace_selector beside; /* the same name, in the envelope */
    struct millrace_text new_name;
};

struct extract {
    int delete_tombstone_handling_mode;
    int delete_handling_mode;
    bool drop_tombstones;
    struct millrace_list add_fields;
    struct millrace_list add_headers;
    const char *add_fields_prefix;
    const char *add_headers_prefix;
    const char *route_by_field;
    bool replace_null_with_default;

    enum deletes deletes;
    bool keeps_tombstones;
    struct millrace_selector op;
    struct millrace_selector before;
    struct millrace_selector after;
    struct millrace_selector source;
    struct millrace_path route;
    struct reference *fields;
    struct reference *headers;
    struct millrace_value *added;   /* one for each field, and then __deleted */
    struct millrace_value envelope; /* of the record in hand, for drafting */
    struct millrace_reshaper reshaper;
    struct millrace_arena arena;
    struct millrace_buffer spare;
};

static const char *const modes[] = {
    "unset", "tombstone", "delete-to-tombstone", "drop", "rewrite", "rewrite-with-tombstone", NULL};

static const char *const older_modes[] = {"unset", "drop", "rewrite", "none", NULL};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_CHOICE(struct extract, delete_tombstone_handling_mode, .choices = modes,
                           .help = "What becomes of deletes and tombstones. By default the two "
                                   "older options decide, or else it is tombstone."),
    MILLRACE_OPTION_CHOICE(struct extract, delete_handling_mode, .choices = older_modes,
                           .help = "The older option for deletes. none makes them tombstones."),
    MILLRACE_OPTION_BOOL(struct extract, drop_tombstones, .fallback = "true",
                         .help = "The older option for tombstones."),
    MILLRACE_OPTION_LIST(struct extract, add_fields,
                         .help = "Fields of the envelope to add to the row, each as \"op\", "
                                 "\"source.lsn\" or \"name:new_name\"."),
    MILLRACE_OPTION_LIST(struct extract, add_headers, .help = "The same, to add as headers."),
    MILLRACE_OPTION_STRING(struct extract, add_fields_prefix, .fallback = "__",
                           .help = "Put before the name of each added field."),
    MILLRACE_OPTION_STRING(struct extract, add_headers_prefix, .fallback = "__",
                           .help = "Put before the name of each added header."),
    MILLRACE_OPTION_STRING(struct extract, route_by_field, .routes = true,
                           .help = "Field of the row whose value becomes the destination."),
    MILLRACE_OPTION_NULL_DEFAULT(struct extract),
    MILLRACE_OPTION_END,
};

/* Where Debezium looks for a name that is given alone. NULL for the envelope. */
static const char *
usual_parent(const char *name)
{
    static const struct millrace_pair parents[] = {
        {"op", NULL},
        {"ts_ms", NULL},
        {"ts_us", NULL},
        {"ts_ns", NULL},
        {"id", "transaction"},
        {"total_order", "transaction"},
        {"data_collection_order", "transaction"},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(parents); i++) {
        if (strcmp(name, parents[i].key) == 0)
            return parents[i].value;
    }
    return "source";
}

/* [struct.]field[:new_name] */
static bool
is_reference(const char *item)
{
    size_t length = strcspn(item, ".:");

    if (length > 0 && item[length] == '.') {
        item += length + 1;
        length = strcspn(item, ".:");
    }
    if (length > 0 && item[length] == ':') {
        item += length + 1;
        length = strcspn(item, ":");
    }
    return length > 0 && item[length] == '\0';
}

static bool
compile_reference(struct reference *reference, const char *item, const char *prefix,
                  struct millrace_arena *arena)
{
    struct millrace_text path;
    struct millrace_text suffix;
    const bool renamed = millrace_split_at_colon(item, &path, &suffix);
    const size_t start = strlen(prefix);
    char *const names = millrace_arena_copy(arena, path);
    char *const new_name = millrace_arena_array(arena, start + suffix.length + 1, 1);

    if (names == NULL || new_name == NULL)
        return false;
    memcpy(new_name, prefix, start + 1);
    memcpy(new_name + start, suffix.data, suffix.length);

    char *const dot = strchr(names, '.');
    if (dot != NULL) {
        *dot = '\0';
        if (!renamed)
            new_name[start + (size_t)(dot - names)] = '_';
    }
    reference->parent.name = dot != NULL ? names : usual_parent(names);
    reference->field.name = dot != NULL ? dot + 1 : names;
    reference->beside.name = reference->field.name;
    reference->new_name = millrace_text_of(new_name);
    return true;
}

/* NULL if memory has run out. */
static struct reference *
compile_references(struct millrace_list items, const char *prefix, struct millrace_arena *arena)
{
    struct reference *const references =
        millrace_arena_array(arena, items.count, sizeof *references);

    for (size_t i = 0; references != NULL && i < items.count; i++) {
        if (!compile_reference(&references[i], items.items[i], prefix, arena))
            return NULL;
    }
    return references;
}

static enum millrace_status
check_references(struct millrace_list items, const char *key, struct millrace_error *error)
{
    for (size_t i = 0; i < items.count; i++) {
        if (strchr(items.items[i], ',') != NULL)
            return millrace_fail_option(
                error, key, "\"%s\" holds several fields; write a list, as in [\"op\", \"table\"]",
                items.items[i]);
        if (!is_reference(items.items[i]))
            return millrace_fail_option(error, key,
                                        "\"%s\" names no field; write \"op\", \"source.lsn\" or "
                                        "\"source.lsn:new_name\"",
                                        items.items[i]);
    }
    return MILLRACE_OK;
}

static enum millrace_status
extract_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct extract *const extract = self;
    const enum millrace_status status = check_references(extract->add_fields, "add_fields", error);

    (void)host;
    return status == MILLRACE_OK ? check_references(extract->add_headers, "add_headers", error)
                                 : status;
}

/* The field of `whole` with this name, or NULL. A search, as this is for drafting. */
static const struct millrace_field *
field_of(struct millrace_value whole, const char *name, struct millrace_value *value)
{
    if (whole.type != MILLRACE_TYPE_STRUCT)
        return NULL;

    const struct millrace_struct *const structure = whole.as.structure;
    const uint32_t index = millrace_shape_find(structure->shape, millrace_text_of(name));
    if (index == MILLRACE_NO_FIELD)
        return NULL;
    *value = millrace_value_plain(structure->fields[index]);
    return &structure->shape->fields[index];
}

/* What the envelope declares an added field to be, so that a new column gets that type. */
static const struct millrace_schema *
declared_type(const struct reference *reference, struct millrace_value whole)
{
    if (reference->parent.name != NULL && field_of(whole, reference->parent.name, &whole) == NULL)
        return NULL;

    const struct millrace_field *const field = field_of(whole, reference->field.name, &whole);
    return field == NULL ? NULL : field->schema;
}

static enum millrace_status
draft_row(void *self, struct millrace_draft *draft, struct millrace_error *error)
{
    static const struct millrace_schema text = {.type = MILLRACE_TYPE_STRING, .optional = true};
    const struct extract *const extract = self;
    const uint32_t count = (uint32_t)extract->add_fields.count;

    (void)error;
    millrace_draft_keep_all(draft);
    if (extract->deletes == DELETES_REWRITE)
        millrace_draft_add(draft, millrace_text_of("__deleted"), &text, count);
    for (uint32_t i = 0; i < count; i++)
        millrace_draft_add(draft, extract->fields[i].new_name,
                           declared_type(&extract->fields[i], extract->envelope), i);
    return MILLRACE_OK;
}

/* As in Debezium, the newer option overrides both older ones. */
static void
settle_mode(struct extract *extract)
{
    const int mode = extract->delete_tombstone_handling_mode;

    extract->keeps_tombstones =
        mode == MODE_UNSET ? !extract->drop_tombstones : mode == MODE_REWRITE_WITH_TOMBSTONE;
    if (mode == MODE_UNSET && extract->delete_handling_mode != DELETES_UNSET)
        extract->deletes = (enum deletes)extract->delete_handling_mode;
    else if (mode == MODE_DROP || (mode == MODE_UNSET && extract->keeps_tombstones))
        extract->deletes = DELETES_DROP;
    else if (mode == MODE_REWRITE || mode == MODE_REWRITE_WITH_TOMBSTONE)
        extract->deletes = DELETES_REWRITE;
    else
        extract->deletes = DELETES_TO_NULL;
}

static enum millrace_status
extract_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct extract *const extract = self;
    struct millrace_arena *const arena = &extract->arena;

    (void)host;
    settle_mode(extract);
    extract->op.name = "op";
    extract->before.name = "before";
    extract->after.name = "after";
    extract->source.name = "source";
    extract->reshaper = (struct millrace_reshaper){
        .context = self,
        .draft = draft_row,
        .replace_null_with_default = extract->replace_null_with_default,
    };
    extract->fields = compile_references(extract->add_fields, extract->add_fields_prefix, arena);
    extract->headers = compile_references(extract->add_headers, extract->add_headers_prefix, arena);
    extract->added =
        millrace_arena_array(arena, extract->add_fields.count + 1, sizeof *extract->added);
    if (extract->fields == NULL || extract->headers == NULL || extract->added == NULL)
        return millrace_fail_memory(error);
    if (extract->route_by_field == NULL || extract->route_by_field[0] == '\0')
        return MILLRACE_OK;
    extract->route.must_be_declared = true;
    extract->route.replace_null_with_default = extract->replace_null_with_default;
    return millrace_path_compile(&extract->route, extract->route_by_field, MILLRACE_PATH_NAME,
                                 "route_by_field", error);
}

static void
extract_close(void *self)
{
    struct extract *const extract = self;

    millrace_path_release(&extract->route);
    millrace_arena_release(&extract->arena);
    millrace_buffer_release(&extract->spare);
}

static struct millrace_value
pick(struct millrace_selector *selector, struct millrace_workspace *workspace,
     struct millrace_value whole)
{
    const struct millrace_value *const found = millrace_select(selector, workspace, &whole);

    return found != NULL ? millrace_value_plain(*found) : millrace_value_of(MILLRACE_TYPE_ABSENT);
}

/* A field that its struct lacks may have been put in the envelope by an earlier transform. */
static struct millrace_value
follow(struct reference *reference, struct millrace_workspace *workspace,
       struct millrace_value envelope)
{
    if (reference->parent.name != NULL) {
        const struct millrace_value parent = pick(&reference->parent, workspace, envelope);
        const struct millrace_value value = pick(&reference->field, workspace, parent);

        if (parent.type == MILLRACE_TYPE_NULL)
            return parent;
        if (value.type != MILLRACE_TYPE_ABSENT)
            return value;
    }
    return pick(&reference->beside, workspace, envelope);
}

/* A tombstone has no envelope, but its op is known. */
static enum millrace_status
add_headers(struct extract *extract, struct millrace_record *record, struct millrace_value envelope,
            struct millrace_error *error)
{
    for (size_t i = 0; i < extract->add_headers.count; i++) {
        struct reference *const reference = &extract->headers[i];
        struct millrace_value value = follow(reference, record->workspace, envelope);

        if (envelope.type == MILLRACE_TYPE_NULL && strcmp(reference->field.name, "op") == 0)
            value = millrace_value_borrow(MILLRACE_TYPE_STRING, millrace_text_of("d"));
        if (value.type == MILLRACE_TYPE_ABSENT)
            continue;

        struct millrace_header *const header = millrace_record_add_headers(record, 1);
        if (header == NULL)
            return millrace_fail_memory(error);
        *header = (struct millrace_header){.name = reference->new_name};
        if (value.type != MILLRACE_TYPE_NULL &&
            !millrace_value_spell(&value, &extract->spare, &record->workspace->scratch,
                                  &header->value))
            return millrace_fail_memory(error);
    }
    return MILLRACE_OK;
}

/* A null or empty field leaves the destination as it is. */
static enum millrace_status
route(struct extract *extract, struct millrace_record *record, struct millrace_value row,
      struct millrace_error *error)
{
    struct millrace_value value;
    struct millrace_text name;

    if (extract->route.count == 0 || row.type != MILLRACE_TYPE_STRUCT)
        return MILLRACE_OK;

    const enum millrace_status status =
        millrace_path_read(&extract->route, record->workspace, row, &value, error);
    if (status != MILLRACE_OK || !millrace_value_is_set(&value))
        return status;
    if (!millrace_value_spell(&value, &extract->spare, &record->workspace->scratch, &name))
        return millrace_fail_memory(error);
    return name.length == 0 ? MILLRACE_OK : millrace_record_route(record, name, error);
}

static enum millrace_status
add_fields(struct extract *extract, struct millrace_record *record, struct millrace_value envelope,
           bool deleted, struct millrace_error *error)
{
    const size_t count = extract->add_fields.count;

    if (count == 0 && extract->deletes != DELETES_REWRITE)
        return MILLRACE_OK;
    for (size_t i = 0; i < count; i++) {
        extract->added[i] = follow(&extract->fields[i], record->workspace, envelope);
        if (!millrace_value_unshare(&extract->added[i], &record->workspace->scratch))
            return millrace_fail_memory(error);
    }
    extract->envelope = envelope;
    extract->added[count] =
        millrace_value_borrow(MILLRACE_TYPE_STRING, millrace_text_of(deleted ? "true" : "false"));
    return millrace_reshape(&extract->reshaper, record->workspace, &record->value, extract->added,
                            error);
}

static enum millrace_status
unwrap(struct extract *extract, struct millrace_record *record, struct millrace_value envelope,
       struct millrace_value row, bool deleted, struct millrace_error *error)
{
    enum millrace_status status = add_headers(extract, record, envelope, error);

    if (status == MILLRACE_OK)
        status = route(extract, record, row, error);
    if (status != MILLRACE_OK)
        return status;
    if (deleted && extract->deletes == DELETES_TO_NULL) {
        record->value = millrace_value_of(MILLRACE_TYPE_NULL);
        return MILLRACE_OK;
    }
    if (row.type != MILLRACE_TYPE_STRUCT)
        return millrace_fail(error, MILLRACE_BAD_RECORD, "the change has no row in %s",
                             deleted ? "before; set REPLICA IDENTITY FULL on the source table"
                                     : "after; check what writes the topic");
    record->value = row;
    return add_fields(extract, record, envelope, deleted, error);
}

static enum millrace_status
extract_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct extract *const extract = self;
    struct millrace_workspace *const workspace = record->workspace;
    const struct millrace_value envelope = millrace_value_plain(record->value);

    if (envelope.type == MILLRACE_TYPE_NULL) {
        record->dropped = !extract->keeps_tombstones;
        return record->dropped ? MILLRACE_OK : add_headers(extract, record, envelope, error);
    }

    /* An envelope is known by its fields, so it needs no schema. */
    const struct millrace_value op = pick(&extract->op, workspace, envelope);
    if (op.type != MILLRACE_TYPE_STRING || op.length != 1 ||
        pick(&extract->source, workspace, envelope).type != MILLRACE_TYPE_STRUCT)
        return MILLRACE_OK;

    const bool deleted = op.as.text[0] == 'd';
    const struct millrace_value before = pick(&extract->before, workspace, envelope);
    const struct millrace_value after = pick(&extract->after, workspace, envelope);
    if (op.as.text[0] != 't' && before.type == MILLRACE_TYPE_ABSENT &&
        after.type == MILLRACE_TYPE_ABSENT)
        return MILLRACE_OK;

    record->dropped = op.as.text[0] == 't' || (deleted && extract->deletes == DELETES_DROP);
    if (record->dropped)
        return MILLRACE_OK;
    return unwrap(extract, record, envelope, deleted ? before : after, deleted, error);
}

static const void *
extract_extension(const void *self, const char *id)
{
    const struct extract *const extract = self;
    const char *const field = extract->route_by_field;

    return field != NULL && field[0] != '\0' ? millrace_offer_router(id, false) : NULL;
}

MILLRACE_TRANSFORM(.name = "extract-new-record-state",
                   .summary = "Replace a Debezium envelope by the row in it",
                   .instance_size = sizeof(struct extract), .options = options,
                   .check = extract_check, .open = extract_open, .close = extract_close,
                   .extension = extract_extension, .apply = extract_apply);
