/* Linkage and compiler attributes shared by the public headers.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXPORT_H
#define MILLRACE_EXPORT_H

#ifdef __cplusplus
#define MILLRACE_API extern "C" __attribute__((visibility("default")))
#else
#define MILLRACE_API extern __attribute__((visibility("default")))
#endif

#define MILLRACE_PRINTF(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at)))

/* For a function whose only sign of failure is its result. */
#define MILLRACE_CHECK_RESULT __attribute__((warn_unused_result))

/* Around an initialiser that leaves members zero, of which C++ compilers would warn. */
#define MILLRACE_SPARSE_BEGIN      \
    _Pragma("GCC diagnostic push") \
        _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")
#define MILLRACE_SPARSE_END _Pragma("GCC diagnostic pop")

#define MILLRACE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
