/* Option tables. One table gives a plugin its parsing, defaults, errors and help.
 *
 *     static const struct millrace_option options[] = {
 *         MILLRACE_OPTION_STRING(struct mask, field, .required = true, .help = "What to hide."),
 *         MILLRACE_OPTION_END
 *     };
 *
 * The member's name is the option's key, unless `.key` gives another. A member of the wrong type
 * does not compile. Text belongs to the core and outlives the instance.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_OPTION_H
#define MILLRACE_OPTION_H

#include <millrace/arena.h>
#include <millrace/error.h>

/* Each comment gives the member's type. */
enum millrace_option_type {
    MILLRACE_OPTION_TYPE_STRING = 1, /* const char *; NULL if not set */
    MILLRACE_OPTION_TYPE_BOOL,       /* bool */
    MILLRACE_OPTION_TYPE_INTEGER,    /* int64_t */
    MILLRACE_OPTION_TYPE_SIZE,       /* int64_t bytes, written with a unit: "32MiB" */
    MILLRACE_OPTION_TYPE_DURATION,   /* int64_t milliseconds, written with a unit: "1s" */
    MILLRACE_OPTION_TYPE_CHOICE,     /* int: an index into `choices` */
    MILLRACE_OPTION_TYPE_LIST,       /* struct millrace_list */
    MILLRACE_OPTION_TYPE_PAIRS       /* struct millrace_pairs, written as a list of "key=value" */
};

struct millrace_list {
    const char *const *items;
    size_t count;
};

struct millrace_pair {
    const char *key;
    const char *value;
};

/* In the order written. No key occurs twice. */
struct millrace_pairs {
    const struct millrace_pair *items;
    size_t count;
};

/* Is in every row, the last one too, so that the core notices a table that has no end. */
#define MILLRACE_OPTION_MAGIC UINT32_C(0x9D6F7074)

struct millrace_option {
    /* Filled in by the macros below. */
    uint32_t magic;
    enum millrace_option_type type;
    const char *member; /* NULL in the last row */
    size_t offset;

    bool required;
    bool secret; /* its value is never shown, not even in an error about it */
    bool routes; /* decides which table a record goes to, so a replay needs it unchanged */
    const char *key;
    const char *help;           /* whole sentences */
    const char *fallback;       /* the default, as a user would write it; else the member is zero */
    const char *const *choices; /* ends with NULL; matched in any letter case */
    int64_t minimum;            /* for integers, sizes and durations */
    int64_t maximum;            /* zero for no limit */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in them */
#ifdef __cplusplus
#define MILLRACE_TYPED_OFFSET(c_type, owner, name) \
    (offsetof(owner, name) +                       \
     0 * sizeof(static_cast<c_type *>(&static_cast<owner *>(nullptr)->name)))
#define MILLRACE_OPTION_OF(...)                                              \
    [] {                                                                     \
        MILLRACE_SPARSE_BEGIN                                                \
        return millrace_option{.magic = MILLRACE_OPTION_MAGIC, __VA_ARGS__}; \
        MILLRACE_SPARSE_END                                                  \
    }()
#else
#define MILLRACE_TYPED_OFFSET(c_type, owner, name) \
    _Generic(((owner *)0)->name, c_type : offsetof(owner, name))
#define MILLRACE_OPTION_OF(...)                     \
    {                                               \
        .magic = MILLRACE_OPTION_MAGIC, __VA_ARGS__ \
    }
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define MILLRACE_OPTION_ROW(kind, c_type, owner, name, ...)                  \
    MILLRACE_OPTION_OF(.type = MILLRACE_OPTION_TYPE_##kind, .member = #name, \
                       .offset = MILLRACE_TYPED_OFFSET(c_type, owner, name), __VA_ARGS__)

#define MILLRACE_OPTION_STRING(...) MILLRACE_OPTION_ROW(STRING, const char *, __VA_ARGS__)
#define MILLRACE_OPTION_BOOL(...) MILLRACE_OPTION_ROW(BOOL, bool, __VA_ARGS__)
#define MILLRACE_OPTION_INTEGER(...) MILLRACE_OPTION_ROW(INTEGER, int64_t, __VA_ARGS__)
#define MILLRACE_OPTION_SIZE(...) MILLRACE_OPTION_ROW(SIZE, int64_t, __VA_ARGS__)
#define MILLRACE_OPTION_DURATION(...) MILLRACE_OPTION_ROW(DURATION, int64_t, __VA_ARGS__)
#define MILLRACE_OPTION_CHOICE(...) MILLRACE_OPTION_ROW(CHOICE, int, __VA_ARGS__)
#define MILLRACE_OPTION_LIST(...) MILLRACE_OPTION_ROW(LIST, struct millrace_list, __VA_ARGS__)
#define MILLRACE_OPTION_PAIRS(...) MILLRACE_OPTION_ROW(PAIRS, struct millrace_pairs, __VA_ARGS__)
#define MILLRACE_OPTION_END MILLRACE_OPTION_OF(.member = NULL)

/* The value that `key` has, or NULL. */
MILLRACE_API const char *millrace_pairs_find(struct millrace_pairs pairs, const char *key);

/* The rest is for hosts and tests. */

MILLRACE_API const char *millrace_option_key(const struct millrace_option *option);

/* The row of `options` with this key, or NULL. */
MILLRACE_API const struct millrace_option *
millrace_option_find(const struct millrace_option *options, const char *key);

/* Parses `texts` (one, unless the option is a list or pairs) into the option's member of
 * `instance`. What is kept is copied to `arena`. */
MILLRACE_API enum millrace_status millrace_option_set(const struct millrace_option *option,
                                                      void *instance, struct millrace_list texts,
                                                      struct millrace_arena *arena,
                                                      struct millrace_error *error);

/* Sets every option of the table that has a fallback. */
MILLRACE_API enum millrace_status
millrace_option_set_defaults(const struct millrace_option *options, void *instance,
                             struct millrace_arena *arena, struct millrace_error *error);

#endif
