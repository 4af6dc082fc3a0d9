/* Values into JSON columns.
 *
 * These are sent as text, which the server parses. It would refuse the whole block for one bad
 * document, and clamp or round in a typed path, so each document is checked as it is written.
 * SPDX-License-Identifier: Apache-2.0 */
#include "encode.h"
#include "render.h"

#include <millrace/utf8.h>

#include <stdlib.h>

struct document {
    struct column *column;
    struct json_scratch *scratch;
    struct encoding *encoding;
    bool may_repeat; /* it has a key that could spell the same path as another */
};

/* Where a value stands. */
struct place {
    uint64_t hash;    /* of its path, alike for "a.b" and for "b" within "a" */
    bool addressable; /* a typed path may name it: it is inside no array or other typed path */
};

static enum outcome write_value(struct document *document, const struct millrace_value *value,
                                struct place place);

static enum outcome
write_symbol(struct document *document, char symbol)
{
    return stored_if(millrace_buffer_append(&document->scratch->text, &symbol, 1),
                     document->encoding);
}

/* The column for the typed path in hand, or NULL. */
static struct column *
find_typed_path(const struct document *document)
{
    bool exact = false;
    const uint32_t index = names_find(&document->column->type->member_names,
                                      millrace_buffer_text(&document->scratch->path), &exact);

    return index != NO_NAME && exact ? &document->column->children[index] : NULL;
}

/* Whether JSON text can carry all the strings in `value`. Raw bytes it cannot. */
static bool
is_all_utf8(const struct millrace_value *value)
{
    const struct millrace_value *items = NULL;
    size_t count = 0;

    value = branch_of(value);
    if (value->type == MILLRACE_TYPE_STRING || value->type == MILLRACE_TYPE_BYTES)
        return millrace_utf8_valid(millrace_value_text(value));
    if (value->type == MILLRACE_TYPE_STRUCT) {
        items = value->as.structure->fields;
        count = value->as.structure->shape->count;
    } else if (value->type == MILLRACE_TYPE_ARRAY || value->type == MILLRACE_TYPE_MAP) {
        items = value->as.items;
        count = (size_t)value->length * (value->type == MILLRACE_TYPE_MAP ? 2 : 1);
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_all_utf8(&items[i]))
            return false;
    }
    return true;
}

static enum outcome
refuse_bytes(struct document *document, const struct millrace_value *value)
{
    return refuse(document->column, value, document->encoding, "it holds bytes that are not UTF-8");
}

/* The value is stored as in a column of the path's type, and what was stored is written. */
static enum outcome
write_typed(struct document *document, struct column *typed, const struct millrace_value *value,
            struct place place)
{
    struct millrace_buffer *const text = &document->scratch->text;
    const enum outcome outcome = probe(typed, value, document->encoding);

    if (outcome == MISSING)
        return stored_if(millrace_buffer_append_string(text, "null"), document->encoding);
    if (outcome != STORED)
        return outcome;
    if (!can_render(typed->type))
        return write_value(document, value, (struct place){place.hash, false});
    if (!is_all_utf8(value))
        return refuse_bytes(document, value);
    return stored_if(render(text, typed->probe, 0), document->encoding);
}

static uint64_t
extend_hash(struct document *document, uint64_t hash, struct millrace_text key)
{
    const char *dot;

    while ((dot = memchr(key.data, '.', key.length)) != NULL) {
        const struct millrace_text step = {key.data, (size_t)(dot - key.data)};

        document->may_repeat = true;
        hash = millrace_text_hash(step, hash);
        key = (struct millrace_text){dot + 1, key.length - step.length - 1};
    }
    return millrace_text_hash(key, hash);
}

static enum outcome
write_field(struct document *document, struct millrace_text key, const struct millrace_value *value,
            struct place place)
{
    struct json_scratch *const scratch = document->scratch;
    const size_t path_length = scratch->path.length;
    struct column *typed = NULL;

    value = branch_of(value);
    place.hash = extend_hash(document, place.hash, key);
    bool written = millrace_json_write_string(&scratch->text, key) &&
                   millrace_buffer_append(&scratch->text, ":", 1);
    if (written && !is_object(value) && !is_null(value))
        written = millrace_buffer_append(&scratch->leaves, &place.hash, sizeof place.hash);
    if (written && place.addressable) {
        written = millrace_buffer_append(&scratch->path, key.data, key.length);
        typed = find_typed_path(document);
        written = written && millrace_buffer_append(&scratch->path, ".", 1);
    }
    if (!written)
        return out_of_memory(document->encoding);

    const enum outcome outcome = typed != NULL ? write_typed(document, typed, value, place)
                                               : write_value(document, value, place);
    scratch->path.length = path_length;
    if (outcome != STORED)
        millrace_error_in_field(document->encoding->error, key);
    return outcome;
}

static enum outcome
write_object(struct document *document, const struct millrace_value *value, struct place place)
{
    struct object object;
    bool first = true;

    if (!writer_open_object(document->encoding->writer, value, &object))
        return out_of_memory(document->encoding);
    document->may_repeat |= object.shape == NULL;

    enum outcome outcome = write_symbol(document, '{');
    for (uint32_t i = 0; outcome == STORED && i < object.count; i++) {
        if (object.values[i].type == MILLRACE_TYPE_ABSENT)
            continue;
        if (!first)
            outcome = write_symbol(document, ',');
        if (outcome == STORED)
            outcome = write_field(document, object.fields[i].name, &object.values[i], place);
        first = false;
    }
    return outcome == STORED ? write_symbol(document, '}') : outcome;
}

static enum outcome
write_array(struct document *document, const struct millrace_value *array, struct place place)
{
    enum outcome outcome = write_symbol(document, '[');

    for (uint32_t i = 0; outcome == STORED && i < array->length; i++) {
        /* No key's hash comes to this, so the paths of each item are its own. */
        const struct place item = {place.hash + 1 + i, false};

        if (i > 0)
            outcome = write_symbol(document, ',');
        if (outcome == STORED)
            outcome = write_value(document, branch_of(&array->as.items[i]), item);
        if (outcome != STORED)
            millrace_error_in_item(document->encoding->error, i);
    }
    return outcome == STORED ? write_symbol(document, ']') : outcome;
}

/* Whether the server's parser takes it: an integer of 64 bits, or else a finite Float64. */
static bool
is_parsable(struct millrace_text text)
{
    const struct millrace_value number = millrace_value_borrow(MILLRACE_TYPE_NUMBER, text);
    struct millrace_decimal whole;
    double real;

    if (!is_written_as_integer(&number))
        return millrace_parse_float64(text, &real) == MILLRACE_NUMBER_OK;
    return millrace_parse_decimal(text, 0, &whole) == MILLRACE_NUMBER_OK &&
           (whole.magnitude[1] | whole.magnitude[2] | whole.magnitude[3]) == 0 &&
           (!whole.negative || whole.magnitude[0] <= (uint64_t)INT64_MIN);
}

/* Whether the Float64 that the server makes of a decimal's text shows the same digits. */
static bool
survives_as_float(const struct millrace_decimal *decimal, struct millrace_text text)
{
    const struct millrace_value number = millrace_value_borrow(MILLRACE_TYPE_NUMBER, text);
    struct millrace_value real = millrace_value_of(MILLRACE_TYPE_FLOAT64);
    struct millrace_decimal shown;

    if (is_written_as_integer(&number))
        return true;
    return millrace_parse_float64(text, &real.as.real) == MILLRACE_NUMBER_OK &&
           value_to_decimal(&real, decimal->scale, &shown) == MILLRACE_NUMBER_OK &&
           memcmp(shown.magnitude, decimal->magnitude, sizeof shown.magnitude) == 0;
}

/* `text` is how the number has been written. */
static enum outcome
check_number(struct document *document, const struct millrace_value *value,
             struct millrace_text text)
{
    const char *fault = NULL;

    if (!is_parsable(text))
        fault = "it is beyond Int64, UInt64 and Float64";
    else if (value->type == MILLRACE_TYPE_DECIMAL && !survives_as_float(value->as.decimal, text))
        fault = "it would lose digits as a Float64";
    if (fault == NULL)
        return STORED;
    return refuse(document->column, value, document->encoding,
                  "%s; send it as text, or declare a type for its path", fault);
}

static enum outcome
write_value(struct document *document, const struct millrace_value *value, struct place place)
{
    struct millrace_buffer *const text = &document->scratch->text;
    const size_t start = text->length;

    if (is_object(value))
        return write_object(document, value, place);
    if (value->type == MILLRACE_TYPE_ARRAY)
        return write_array(document, value, place);
    if (value->type == MILLRACE_TYPE_STRING && !is_all_utf8(value))
        return refuse_bytes(document, value);
    if (!millrace_json_write(text, value))
        return out_of_memory(document->encoding);
    if (value->type != MILLRACE_TYPE_NUMBER && value->type != MILLRACE_TYPE_DECIMAL)
        return STORED;
    return check_number(document, value,
                        (struct millrace_text){text->data + start, text->length - start});
}

static int
compare_hashes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint64_t));
}

static bool
has_repeated_path(struct millrace_buffer *leaves)
{
    if (leaves->length == 0)
        return false;
    qsort(leaves->data, leaves->length / sizeof(uint64_t), sizeof(uint64_t), compare_hashes);
    for (size_t at = sizeof(uint64_t); at < leaves->length; at += sizeof(uint64_t)) {
        if (compare_hashes(leaves->data + at - sizeof(uint64_t), leaves->data + at) == 0)
            return true;
    }
    return false;
}

static enum outcome
encode_object(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    struct json_scratch *const scratch = &column->json;
    struct document document = {column, scratch, encoding, false};

    scratch->text.length = scratch->path.length = scratch->leaves.length = 0;
    const enum outcome outcome =
        write_object(&document, value, (struct place){.addressable = column->child_count > 0});
    if (outcome != STORED)
        return outcome;
    if (document.may_repeat && has_repeated_path(&scratch->leaves))
        return refuse(column, value, encoding,
                      "it gives one path two values, as {\"a.b\":1,\"a\":{\"b\":2}} does");
    encoding->bytes += scratch->text.length;
    return stored_if(append_string(&column->data, millrace_buffer_text(&scratch->text)), encoding);
}

static enum outcome
encode_json_text(struct column *column, const struct millrace_value *value,
                 struct encoding *encoding)
{
    struct native_writer *const writer = encoding->writer;
    struct millrace_value decoded;

    if (writer->decoder == NULL)
        writer->decoder =
            millrace_json_decoder_new(writer->workspace, (struct millrace_json_limits){0});
    if (writer->decoder == NULL)
        return out_of_memory(encoding);

    const enum millrace_status status = millrace_json_decode(
        writer->decoder, millrace_value_text(value), &decoded, encoding->error);
    if (status == MILLRACE_FAILED)
        return NO_MEMORY;
    if (status != MILLRACE_OK)
        return refuse(column, value, encoding, "%s", encoding->error->message);
    if (decoded.type == MILLRACE_TYPE_NULL)
        return MISSING;
    if (!is_object(&decoded))
        return refuse(column, value, encoding, "it is not the text of an object");
    return encode_object(column, &decoded, encoding);
}

enum outcome
encode_json(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    if (is_object(value))
        return encode_object(column, value, encoding);
    if ((value->type == MILLRACE_TYPE_STRING || value->type == MILLRACE_TYPE_BYTES) &&
        value->length > 0)
        return encode_json_text(column, value, encoding);
    return refuse(column, value, encoding, "it is not an object or the text of one");
}
