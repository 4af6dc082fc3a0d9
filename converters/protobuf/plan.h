/* Plans: a linked model, laid out for the decoder. They lie in the model's arena and never change.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_PROTOBUF_PLAN_H
#define CONVERTERS_PROTOBUF_PLAN_H

#include "schema/model.h"

/* What a message stands for. */
enum pb_meaning {
    PB_MEANS_STRUCT,
    PB_MEANS_ENTRY,   /* a key and a value of a map */
    PB_MEANS_WRAPPER, /* its only field; so do google.protobuf.Struct and ListValue */
    PB_MEANS_ANY_VALUE,
    PB_MEANS_TIMESTAMP,
    PB_MEANS_DURATION,
    PB_MEANS_DATE,
    PB_MEANS_TIME,
    PB_MEANS_DECIMAL
};

/* How the user wants fields to come out. */
struct pb_style {
    bool enum_numbers;
    bool oneof_suffix;
};

/* What to do with one field. */
struct pb_step {
    uint32_t number;
    uint32_t slot;       /* the field's place among the message's values */
    uint32_t oneof_slot; /* of the value that remembers which member is set; zero if none does */
    uint8_t type;        /* enum pb_type; an enum that is wanted as a number is a PB_INT32 */
    uint8_t wire;        /* enum pb_wire, when not packed */
    bool repeated;
    const struct pb_plan *plan; /* of a message, or of a map's entry */
    const struct pb_field *field;
};

/* For a tag whose value can go into its slot as it is. An ARRAY or MAP is one of strings. */
struct pb_shortcut {
    uint16_t slot;
    uint8_t type;  /* enum millrace_type; ABSENT if the tag has no shortcut */
    uint8_t width; /* a varint may have this many bits; zero for all else */
};

struct pb_plan {
    const struct pb_shortcut *shortcuts; /* by tag */
    uint32_t shortcut_count;
    const struct pb_step *const *by_number; /* for small numbers; NULL where there is no field */
    uint32_t table_size;
    uint32_t field_count;
    uint32_t slot_count; /* the fields, then one for each oneof */
    uint32_t index;      /* of the message */
    enum pb_meaning meaning;
    uint32_t unfinished_count;
    const struct pb_step *const *unfinished; /* fields that need a look once all is read */
    const struct millrace_value *blank;      /* the slots of an empty message */
    const struct pb_step *steps;             /* sorted by number */
    const struct pb_message *message;
};

/* An array or map keeps its capacity, in values, in the value before its first. */
static inline uint64_t *
pb_capacity_of(struct millrace_value *items)
{
    return &items[-1].as.natural;
}

/* One for each of the model's messages, by index; NULL on failure. */
const struct pb_plan *pb_plans_make(struct pb_model *model, struct pb_style style);

/* The label with this number, or else the number: a producer may know labels that we do not. */
struct millrace_value pb_enum_value(const struct pb_enum *enumeration, int32_t number);

#endif
