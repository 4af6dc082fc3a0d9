/* The typed value that converters make, transforms change and sinks store.
 *
 * A value owns nothing. What it points to lies in the message, in the workspace, or in memory that
 * a plugin keeps while it is open; none of it may be used after the message is done.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_VALUE_H
#define MILLRACE_VALUE_H

#include <millrace/export.h>
#include <millrace/text.h>

/* Each comment names the members of struct millrace_value that the type uses. */
enum millrace_type {
    MILLRACE_TYPE_ABSENT = 0, /* the field is not in this record, though its shape names it */
    MILLRACE_TYPE_NULL,
    MILLRACE_TYPE_BOOL,    /* as.boolean */
    MILLRACE_TYPE_INT,     /* as.integer */
    MILLRACE_TYPE_UINT,    /* as.natural */
    MILLRACE_TYPE_FLOAT32, /* as.real, widened exactly */
    MILLRACE_TYPE_FLOAT64, /* as.real */
    /* as.text, length: a number in JSON's grammar, as written, where INT and UINT would not give
     * the same text back. It is parsed only once its column is known. */
    MILLRACE_TYPE_NUMBER,
    MILLRACE_TYPE_DECIMAL,   /* as.decimal */
    MILLRACE_TYPE_STRING,    /* as.text, length */
    MILLRACE_TYPE_BYTES,     /* as.text, length */
    MILLRACE_TYPE_UUID,      /* as.text: 16 bytes, in the order they are written */
    MILLRACE_TYPE_DATE,      /* as.integer: days since 1970-01-01 */
    MILLRACE_TYPE_TIME,      /* as.integer, unit, length: since midnight */
    MILLRACE_TYPE_TIMESTAMP, /* as.integer, unit, length: since 1970-01-01T00:00:00Z */
    MILLRACE_TYPE_DURATION,  /* as.integer, unit, length */
    MILLRACE_TYPE_ARRAY,     /* as.items, length */
    MILLRACE_TYPE_MAP,       /* as.items: `length` pairs, each a key and then its value */
    MILLRACE_TYPE_STRUCT,    /* as.structure */
    MILLRACE_TYPE_UNION      /* as.choice */
};

/* Each is its number of fraction digits. */
enum millrace_unit {
    MILLRACE_SECONDS = 0,
    MILLRACE_MILLISECONDS = 3,
    MILLRACE_MICROSECONDS = 6,
    MILLRACE_NANOSECONDS = 9
};

/* Pass over any that you do not know. */
enum millrace_flag {
    /* This INT is of an enum whose schema has no label for it. Another enum's numbering says
     * nothing about which label is meant. */
    MILLRACE_FLAG_UNLABELLED = 1
};

struct millrace_value {
    uint8_t type;   /* enum millrace_type */
    uint8_t unit;   /* enum millrace_unit */
    uint16_t flags; /* enum millrace_flag; usually none */
    /* Bytes, items or pairs. For a time, timestamp or duration: nanoseconds to add, fewer than one
     * unit, since 64 bits of nanoseconds span too few years for some formats. */
    uint32_t length;
    union {
        bool boolean;
        int64_t integer;
        uint64_t natural;
        double real;
        const char *text;
        const struct millrace_decimal *decimal;
        struct millrace_value *items;
        struct millrace_struct *structure;
        struct millrace_choice *choice;
    } as;
};

/* magnitude / 10^scale. One that needs more than 256 bits travels as a NUMBER. */
struct millrace_decimal {
    uint64_t magnitude[4]; /* least significant first */
    int32_t scale;
    bool negative;
};

struct millrace_struct {
    const struct millrace_shape *shape;
    struct millrace_value *fields; /* one for each field of the shape */
};

/* The branch that a union took. */
struct millrace_choice {
    struct millrace_value value;
    const struct millrace_schema *schema; /* of the union; NULL if unknown */
    uint32_t branch;                      /* index into its members */
};

/* A value of a type that needs nothing more, or the start of any other. */
static inline struct millrace_value
millrace_value_of(enum millrace_type type)
{
    struct millrace_value value;

    /* After a memset, compilers build the value on the stack and stall on reading it back. */
    value.type = (uint8_t)type;
    value.unit = 0;
    value.flags = 0;
    value.length = 0;
    value.as.natural = 0;
    return value;
}

static inline struct millrace_value
millrace_value_int(int64_t integer)
{
    struct millrace_value value = millrace_value_of(MILLRACE_TYPE_INT);

    value.as.integer = integer;
    return value;
}

/* A STRING, BYTES or NUMBER that borrows `text`, which must be shorter than 4 GiB. */
static inline struct millrace_value
millrace_value_borrow(enum millrace_type type, struct millrace_text text)
{
    struct millrace_value value = millrace_value_of(type);

    value.length = (uint32_t)text.length;
    value.as.text = text.data;
    return value;
}

/* The contents of a STRING, BYTES or NUMBER. */
static inline struct millrace_text
millrace_value_text(const struct millrace_value *value)
{
    const struct millrace_text text = {value->as.text, value->length};

    return text;
}

/* The branch that a union took; any other value as it is. */
static inline struct millrace_value
millrace_value_plain(struct millrace_value value)
{
    while (value.type == MILLRACE_TYPE_UNION)
        value = value.as.choice->value;
    return value;
}

/* Neither null nor absent. */
static inline bool
millrace_value_is_set(const struct millrace_value *value)
{
    return value->type != MILLRACE_TYPE_NULL && value->type != MILLRACE_TYPE_ABSENT;
}

/* A word for messages: "string", "array". */
MILLRACE_API const char *millrace_type_name(enum millrace_type type);

#endif
