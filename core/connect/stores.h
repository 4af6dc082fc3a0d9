/* Java's trust stores and key stores, as files that OpenSSL can read.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_STORES_H
#define CORE_CONNECT_STORES_H

#include "connect/translation.h"

enum store_kind {
    STORE_REFUSED, /* after a complaint */
    STORE_PEM,
    STORE_PKCS12
};

/* `type` may be NULL. What OpenSSL cannot use is refused with the command that converts it. */
bool trust_store_check(struct translation *translation, const struct setting *location,
                       const struct setting *type);
enum store_kind key_store_check(struct translation *translation, const struct setting *location,
                                const struct setting *type);

/* Whether the setting may name this file. False after a complaint. */
bool file_is_permitted(struct translation *translation, const struct setting *setting,
                       const char *path);

/* PEM text with the line breaks that a properties file takes out, and OpenSSL needs. */
struct node pem_text(struct translation *translation, const struct setting *setting);

#endif
