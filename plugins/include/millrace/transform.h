/* What transforms have in common. A transform needs no other header.
 *
 * Everything here belongs to the record thread. A field that is ABSENT counts as missing: one
 * record may come with several shapes, and the result must not depend on which.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_TRANSFORM_H
#define MILLRACE_TRANSFORM_H

#include <millrace/json.h>
#include <millrace/plugin.h>

/* Options that many transforms have. */

enum millrace_part {
    MILLRACE_PART_VALUE,
    MILLRACE_PART_KEY
};

MILLRACE_API const char *const millrace_part_names[];

/* For the member `int part`. */
#define MILLRACE_OPTION_PART(owner)                                                          \
    MILLRACE_OPTION_CHOICE(owner, part, .choices = millrace_part_names, .fallback = "value", \
                           .help = "Which part of the record to work on.")

/* For the member `bool replace_null_with_default`. */
#define MILLRACE_OPTION_NULL_DEFAULT(owner)                                    \
    MILLRACE_OPTION_BOOL(owner, replace_null_with_default, .fallback = "true", \
                         .help = "Whether a null field takes its schema's default.")

static inline struct millrace_value *
millrace_record_part(struct millrace_record *record, int part)
{
    return part == MILLRACE_PART_KEY ? &record->key : &record->value;
}

/* The index of the first item that is `name`, or MILLRACE_NO_FIELD. */
MILLRACE_API uint32_t millrace_list_find(struct millrace_list list, struct millrace_text name);

/* Splits "left:right" at its last colon. Without one it returns false, and both are the whole. */
MILLRACE_API bool millrace_split_at_colon(const char *item, struct millrace_text *left,
                                          struct millrace_text *right);

/* Values. */

/* Gives `value` containers of its own, so that it can be changed in place without harm to what it
 * was copied from. Text is still shared. False if memory has run out. */
MILLRACE_API bool millrace_value_unshare(struct millrace_value *value,
                                         struct millrace_arena *arena) MILLRACE_CHECK_RESULT;

/* If `value` is null and its field has a default, it becomes that. False if memory has run out. */
MILLRACE_API bool millrace_value_fill(struct millrace_value *value,
                                      const struct millrace_field *field,
                                      struct millrace_arena *arena) MILLRACE_CHECK_RESULT;

/* A value's usual text, as millrace_value_write() has it: borrowed if it is text already, or else
 * built in `spare` and copied to `arena`. Never NULL. False if memory has run out. */
MILLRACE_API bool millrace_value_spell(const struct millrace_value *value,
                                       struct millrace_buffer *spare, struct millrace_arena *arena,
                                       struct millrace_text *text) MILLRACE_CHECK_RESULT;

/* OK for a struct, after taking it out of any union. Anything else is a bad record. */
MILLRACE_API enum millrace_status millrace_require_struct(struct millrace_value *value,
                                                          struct millrace_error *error);

/* Records. */

#define MILLRACE_LONGEST_DESTINATION 512

/* Sends the record to `name`, which must outlast the message. It is a bad record if the name is
 * empty, too long, not UTF-8, or holds a control character. */
MILLRACE_API enum millrace_status millrace_record_route(struct millrace_record *record,
                                                        struct millrace_text name,
                                                        struct millrace_error *error);

#define MILLRACE_MOST_REPEATED_MIB 64

/* For a transform that copies `bytes` of the message into each of its records. It is a bad record
 * if there are several and the copies come to more than the limit: they grow as the square. */
MILLRACE_API enum millrace_status millrace_record_may_repeat(const struct millrace_record *record,
                                                             size_t bytes,
                                                             struct millrace_error *error);

/* Gives the record a list of headers of its own, with `extra` more at the end for the caller to
 * fill. Returns the first of those, or NULL if memory has run out. */
MILLRACE_API struct millrace_header *millrace_record_add_headers(struct millrace_record *record,
                                                                 size_t extra);

/* The last header of this name, or NULL. */
MILLRACE_API const struct millrace_header *millrace_headers_find(struct millrace_headers headers,
                                                                 struct millrace_text name);

/* Field paths. */

/* Connect's field.syntax.version. */
enum millrace_path_syntax {
    MILLRACE_PATH_NAME,  /* V1: one name, dots and all */
    MILLRACE_PATH_DOTTED /* V2: a.b.c, with backticks around a name that has dots */
};

MILLRACE_API const char *const millrace_path_syntax_names[];

/* For the member `int field_syntax_version`. */
#define MILLRACE_OPTION_PATH_SYNTAX(owner)                                                     \
    MILLRACE_OPTION_CHOICE(owner, field_syntax_version, .choices = millrace_path_syntax_names, \
                           .fallback = "V1",                                                   \
                           .help = "V2 reads the field's name as a path: a.b.`c.d`.")

/* Set the two flags, and leave the rest zero. */
struct millrace_path {
    bool replace_null_with_default;
    bool must_be_declared; /* a field that a struct's schema lacks makes a bad record */

    /* The library's own. */
    struct millrace_selector *steps;
    size_t count;
};

/* Answers OK, INVALID as a fault of the option `key`, or FAILED. Release the path in any case. */
MILLRACE_API enum millrace_status millrace_path_compile(struct millrace_path *path,
                                                        const char *source,
                                                        enum millrace_path_syntax syntax,
                                                        const char *key,
                                                        struct millrace_error *error);

MILLRACE_API void millrace_path_release(struct millrace_path *path);

/* Gives the same answer as compiling, and keeps nothing. */
MILLRACE_API enum millrace_status millrace_path_check(const char *source,
                                                      enum millrace_path_syntax syntax,
                                                      const char *key,
                                                      struct millrace_error *error);

/* What the path leads to from `root`, out of any union: NULL if it, or a struct on the way, is null
 * or missing. It is a bad record if the way leads through something other than a struct. */
MILLRACE_API enum millrace_status millrace_path_read(struct millrace_path *path,
                                                     struct millrace_workspace *workspace,
                                                     struct millrace_value root,
                                                     struct millrace_value *found,
                                                     struct millrace_error *error);

/* Reshaping: making a new struct out of an old one's fields, by a plan that is drafted once for
 * each shape. No text is copied, and the old struct is left as it was. */

/* The fields of the new struct, in the order in which they are drafted.
 *
 * Two fields of one name make a bad record where both have a schema. Otherwise an added value
 * replaces what was there, and two old fields may share a name as long as only one is set. */
struct millrace_draft {
    const struct millrace_shape *shape; /* the old one */
    const char *name;                   /* for the new one; starts as the old one's */

    /* The library's own. */
    struct millrace_workspace *workspace;
    struct millrace_buffer steps;
    bool out_of_memory; /* noted here, so that drafting need not be checked */
};

MILLRACE_API void millrace_draft_keep(struct millrace_draft *draft, uint32_t index);
MILLRACE_API void millrace_draft_keep_all(struct millrace_draft *draft);

/* Here and below, a name must last until the draft is done. */
MILLRACE_API void millrace_draft_rename(struct millrace_draft *draft, uint32_t index,
                                        struct millrace_text name);

/* Keeps a field, and passes its value through the reshaper's `edit` with this `tag`. */
MILLRACE_API void millrace_draft_edit(struct millrace_draft *draft, uint32_t index, uint32_t tag);

/* The same where that changes its type. `schema` is copied, and is NULL if the type is not known.
 * The field stays optional if it was, and its default is edited too. */
MILLRACE_API void millrace_draft_retype(struct millrace_draft *draft, uint32_t index, uint32_t tag,
                                        const struct millrace_schema *schema);

/* A new field, whose value is `added[slot]` in each call of millrace_reshape(). `schema` must
 * outlast the generation; it may be NULL, and is ignored if the old struct has none. */
MILLRACE_API void millrace_draft_add(struct millrace_draft *draft, struct millrace_text name,
                                     const struct millrace_schema *schema, uint32_t slot);

/* A value to be edited: one that is set, and out of any union. */
struct millrace_edit {
    uint32_t tag;
    const struct millrace_schema *schema; /* the old one; may be NULL */
    struct millrace_arena *arena;         /* for whatever the new value points to */
    struct millrace_value *value;
};

/* Set `draft`, and whichever others are needed, before the first use. Leave `plans` zero. */
struct millrace_reshaper {
    void *context;
    enum millrace_status (*draft)(void *context, struct millrace_draft *draft,
                                  struct millrace_error *error);
    enum millrace_status (*edit)(void *context, const struct millrace_edit *edit,
                                 struct millrace_error *error); /* NULL if nothing is edited */
    bool replace_null_with_default;

    struct millrace_plans plans;
};

/* Replaces the struct in `value`. It is a bad record if that is no struct, or is null. */
MILLRACE_API enum millrace_status millrace_reshape(struct millrace_reshaper *reshaper,
                                                   struct millrace_workspace *workspace,
                                                   struct millrace_value *value,
                                                   const struct millrace_value *added,
                                                   struct millrace_error *error);

#endif
