/* insert-field: add where a record came from, or fixed text, as fields.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/transform.h>

enum slot {
    TOPIC,
    PARTITION,
    OFFSET,
    TIMESTAMP,
    STATIC,
    SLOT_COUNT
};

struct insert {
    int part;
    const char *topic_field;
    const char *partition_field;
    const char *offset_field;
    const char *timestamp_field;
    const char *static_field;
    const char *static_value;
    bool replace_null_with_default;

    struct millrace_text names[SLOT_COUNT]; /* data is NULL for one that is not wanted */
    struct millrace_schema schemas[SLOT_COUNT];
    struct millrace_value added[SLOT_COUNT];
    struct millrace_reshaper reshaper;
};

/* The first are in the order of enum slot. */
static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(
        struct insert, topic_field,
        .help = "Field for the topic. Any of these names may end in ! to declare it required."),
    MILLRACE_OPTION_STRING(struct insert, partition_field, .help = "Field for the partition."),
    MILLRACE_OPTION_STRING(struct insert, offset_field, .help = "Field for the offset."),
    MILLRACE_OPTION_STRING(struct insert, timestamp_field, .help = "Field for the timestamp."),
    MILLRACE_OPTION_STRING(struct insert, static_field, .help = "Field for static_value."),
    MILLRACE_OPTION_STRING(struct insert, static_value, .help = "Text that every record gets."),
    MILLRACE_OPTION_PART(struct insert),
    MILLRACE_OPTION_NULL_DEFAULT(struct insert),
    MILLRACE_OPTION_END,
};

static const struct millrace_schema schemas[SLOT_COUNT] = {
    [TOPIC] = {.type = MILLRACE_TYPE_STRING},
    [PARTITION] = {.type = MILLRACE_TYPE_INT, .bits = 32},
    [OFFSET] = {.type = MILLRACE_TYPE_INT, .bits = 64},
    [TIMESTAMP] = {.type = MILLRACE_TYPE_TIMESTAMP,
                   .unit = MILLRACE_MILLISECONDS,
                   .name = "org.apache.kafka.connect.data.Timestamp"},
    [STATIC] = {.type = MILLRACE_TYPE_STRING},
};

static enum millrace_status
insert_draft(void *self, struct millrace_draft *draft, struct millrace_error *error)
{
    const struct insert *const insert = self;

    (void)error;
    millrace_draft_keep_all(draft);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
        if (insert->names[slot].data != NULL)
            millrace_draft_add(draft, insert->names[slot], &insert->schemas[slot], slot);
    }
    return MILLRACE_OK;
}

static enum millrace_status
read_name(struct insert *insert, size_t slot, const char *written, struct millrace_error *error)
{
    const char *const key = millrace_option_key(&options[slot]);
    struct millrace_text name = millrace_text_of(written);
    const char *const last = name.length > 0 ? &written[name.length - 1] : "";

    if (*last == '!' || *last == '?')
        name.length--;
    if (name.length == 0)
        return millrace_fail_option(error, key, "%s is empty; name a field, or leave it out", key);
    for (size_t other = 0; other < slot; other++) {
        if (millrace_text_equal(insert->names[other], name))
            return millrace_fail_option(error, key, "%s names the same field as %s; rename one",
                                        key, millrace_option_key(&options[other]));
    }
    insert->names[slot] = name;
    insert->schemas[slot] = schemas[slot];
    insert->schemas[slot].optional = *last != '!';
    return MILLRACE_OK;
}

static enum millrace_status
insert_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct insert *const insert = self;
    const char *const written[SLOT_COUNT] = {insert->topic_field, insert->partition_field,
                                             insert->offset_field, insert->timestamp_field,
                                             insert->static_field};
    size_t wanted = 0;

    (void)host;
    if ((insert->static_field == NULL) != (insert->static_value == NULL))
        return millrace_fail_option(error, insert->static_field ? "static_field" : "static_value",
                                    "static_field and static_value go together; set both");
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        if (written[slot] == NULL)
            continue;
        if (read_name(insert, slot, written[slot], error) != MILLRACE_OK)
            return MILLRACE_INVALID;
        wanted++;
    }
    if (wanted == 0)
        return millrace_fail_option(error, "topic_field",
                                    "there is nothing to insert; set topic_field, partition_field, "
                                    "offset_field, timestamp_field or static_field");
    if (insert->static_value != NULL)
        insert->added[STATIC] =
            millrace_value_borrow(MILLRACE_TYPE_STRING, millrace_text_of(insert->static_value));
    insert->reshaper = (struct millrace_reshaper){
        .context = self,
        .draft = insert_draft,
        .replace_null_with_default = insert->replace_null_with_default,
    };
    return MILLRACE_OK;
}

static enum millrace_status
insert_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct insert trial = *(const struct insert *)self;

    return insert_open(&trial, host, error);
}

/* As in Connect, it is a timestamp only where there is a schema to say so. */
static struct millrace_value
timestamp_of(const struct millrace_record *record, bool declared)
{
    struct millrace_value value = millrace_value_int(record->timestamp_ms);

    if (record->timestamp_ms == MILLRACE_NO_TIMESTAMP)
        return millrace_value_of(declared ? MILLRACE_TYPE_NULL : MILLRACE_TYPE_ABSENT);
    if (declared) {
        value.type = MILLRACE_TYPE_TIMESTAMP;
        value.unit = MILLRACE_MILLISECONDS;
    }
    return value;
}

static enum millrace_status
take_from_record(struct insert *insert, const struct millrace_record *record, bool declared,
                 struct millrace_error *error)
{
    insert->added[TOPIC] = millrace_value_borrow(MILLRACE_TYPE_STRING, record->destination);
    insert->added[PARTITION] = millrace_value_int(record->message->origin.partition);
    insert->added[OFFSET] = millrace_value_int(record->message->origin.offset);
    if (insert->timestamp_field == NULL)
        return MILLRACE_OK;
    insert->added[TIMESTAMP] = timestamp_of(record, declared);
    if (insert->added[TIMESTAMP].type == MILLRACE_TYPE_NULL && !insert->schemas[TIMESTAMP].optional)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the message has no timestamp; take the ! off timestamp_field");
    return MILLRACE_OK;
}

static enum millrace_status
insert_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct insert *const insert = self;
    struct millrace_value *const value = millrace_record_part(record, insert->part);

    if (value->type == MILLRACE_TYPE_NULL)
        return MILLRACE_OK;
    if (value->type != MILLRACE_TYPE_STRUCT && millrace_require_struct(value, error) != MILLRACE_OK)
        return MILLRACE_BAD_RECORD;
    if (take_from_record(insert, record, value->as.structure->shape->name != NULL, error) !=
        MILLRACE_OK)
        return MILLRACE_BAD_RECORD;
    return millrace_reshape(&insert->reshaper, record->workspace, value, insert->added, error);
}

MILLRACE_TRANSFORM(.name = "insert-field",
                   .summary = "Add the topic, partition, offset, timestamp or fixed text as fields",
                   .instance_size = sizeof(struct insert), .options = options,
                   .check = insert_check, .open = insert_open, .apply = insert_apply);
