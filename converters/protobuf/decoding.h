/* What the parts of the decoder share. They fail with false or NULL, after setting the status.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_PROTOBUF_DECODING_H
#define CONVERTERS_PROTOBUF_DECODING_H

#include "decode.h"

#define PB_COLD __attribute__((cold, noinline))
#define PB_INLINE inline __attribute__((always_inline))

/* The decoding of one payload. */
struct pb_decoding {
    struct millrace_arena *scratch;
    const struct millrace_shape *const *shapes;
    const struct pb_limits *limits;
    size_t allowance; /* bytes left of max_decoded_size */
    uint32_t depth;
    const char *start; /* of the payload */
    const char *end;
    enum millrace_status status;
    struct millrace_error *error;
};

/* Refusals. Those that take `at` say what is wrong with the bytes from there to `end`. */
PB_COLD const char *pb_refuse(struct pb_decoding *decoding, const char *format, ...)
    MILLRACE_PRINTF(2, 3);
PB_COLD const char *pb_refuse_payload(struct pb_decoding *decoding, unsigned wire, const char *at,
                                      const char *end);
PB_COLD const char *pb_refuse_tag(struct pb_decoding *decoding, uint64_t tag, const char *after);
PB_COLD const char *pb_refuse_wire(struct pb_decoding *decoding, const struct pb_step *step,
                                   unsigned wire, const char *at);
PB_COLD const char *pb_refuse_width(struct pb_decoding *decoding, const struct pb_step *step,
                                    uint64_t bits);
PB_COLD const char *pb_refuse_depth(struct pb_decoding *decoding);
PB_COLD void *pb_refuse_size(struct pb_decoding *decoding, size_t size);

/* Puts the step's field in front of the error's path, unless users never see that field. */
PB_COLD const char *pb_failed_in(struct pb_decoding *decoding, const struct pb_plan *plan,
                                 const struct pb_step *step);

/* Of entries with one key, keeps the last value in the first one's place. */
bool pb_drop_repeated_keys(struct pb_decoding *decoding, struct millrace_value *map);

static inline void *
pb_claim(struct pb_decoding *decoding, size_t size)
{
    void *const memory =
        size <= decoding->allowance ? millrace_arena_alloc(decoding->scratch, size) : NULL;

    if (memory == NULL)
        return pb_refuse_size(decoding, size);
    decoding->allowance -= size;
    return memory;
}

/* The slow half of pb_reserve(). */
bool pb_grow(struct pb_decoding *decoding, struct millrace_value *list, size_t used, size_t extra);

/* Room for `extra` values after the `used` ones of an array or map. */
static PB_INLINE struct millrace_value *
pb_reserve(struct pb_decoding *decoding, struct millrace_value *list, size_t used, size_t extra)
{
    if (used + extra > *pb_capacity_of(list->as.items) && !pb_grow(decoding, list, used, extra))
        return NULL;
    return &list->as.items[used];
}

#endif
