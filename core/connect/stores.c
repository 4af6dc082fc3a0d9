/* Telling stores apart by their first bytes, since their declared types are often wrong.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/stores.h"

#include "connect/providers.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#define DASHES "-----"
#define PEM_LINE 64
#define STORE_PART_SEARCHED 16384

enum format {
    FORMAT_PEM,
    FORMAT_PKCS12,
    FORMAT_JAVA
};

bool
file_is_permitted(struct translation *translation, const struct setting *setting, const char *path)
{
    return !setting->posted ||
           path_is_allowed(path,
                           settings_find(translation->inherited, "", "millrace.allowed.paths")) ||
           complain(translation->loading, setting->place,
                    "%s names a file that is not among the existing ones that may be read; the "
                    "operator can allow it with millrace.allowed.paths in the worker's file",
                    setting->key);
}

static enum format
format_of(const char *path, const struct setting *type)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    unsigned char start[4];
    const bool readable = file >= 0 && pread(file, start, sizeof start, 0) == sizeof start;

    if (file >= 0)
        (void)close(file);
    if (readable &&
        (memcmp(start, "\xfe\xed\xfe\xed", 4) == 0 || memcmp(start, "\xce\xce\xce\xce", 4) == 0))
        return FORMAT_JAVA;
    if (readable) /* an ASN.1 sequence with a long length, or text */
        return start[0] == 0x30 && start[1] >= 0x80 ? FORMAT_PKCS12 : FORMAT_PEM;
    if (setting_is(type, "PEM") || fnmatch("*.pem", path, 0) == 0)
        return FORMAT_PEM;
    return setting_is(type, "PKCS12") || fnmatch("*.p12", path, 0) == 0 ? FORMAT_PKCS12
                                                                        : FORMAT_JAVA;
}

/* Older versions of Java and OpenSSL encrypt a store's certificates with 40-bit RC2. */
static bool
uses_rc2(const char *path)
{
    static const char identifier[] = "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x01\x06";
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char start[STORE_PART_SEARCHED];

    if (file < 0)
        return false;

    const ssize_t length = pread(file, start, sizeof start, 0);
    (void)close(file);
    return length > 0 && memmem(start, (size_t)length, identifier, sizeof identifier - 1) != NULL;
}

/* The store's path and then `suffix`, as one word for a shell. */
static const char *
shell_word(struct translation *translation, const struct setting *location, const char *suffix)
{
    const char *rest = draft_copy(translation->draft, trimmed(millrace_text_of(location->written)));
    const char *word = "'";

    for (int quotes = 0; strchr(rest, '\'') != NULL && quotes < 16; quotes++) {
        const size_t length = strcspn(rest, "'");

        word = draft_printf(translation->draft, "%s%.*s'\\''", word, (int)length, rest);
        rest += length + 1;
    }
    return draft_printf(translation->draft, "%s%s%s'", word, rest, suffix);
}

bool
trust_store_check(struct translation *translation, const struct setting *location,
                  const struct setting *type)
{
    const char *const path = draft_copy(translation->draft, setting_text(location));

    if (!file_is_permitted(translation, location, path))
        return false;

    const enum format format = format_of(path, type);
    return format == FORMAT_PEM ||
           complain(translation->loading, location->place,
                    "%s is a %s store, and the authorities must be PEM; run `keytool -list -rfc "
                    "-keystore %s > %s`, name the result here, and make the store's type PEM",
                    location->key, format == FORMAT_JAVA ? "JKS" : "PKCS12",
                    shell_word(translation, location, ""),
                    shell_word(translation, location, ".pem"));
}

enum store_kind
key_store_check(struct translation *translation, const struct setting *location,
                const struct setting *type)
{
    const char *const path = draft_copy(translation->draft, setting_text(location));

    if (!file_is_permitted(translation, location, path))
        return STORE_REFUSED;

    const enum format format = format_of(path, type);
    if (format == FORMAT_PKCS12 && uses_rc2(path))
        remark(MILLRACE_WARNING, location,
               "is encrypted with RC2, which OpenSSL 3 reads only with its legacy provider; run "
               "`openssl pkcs12 -legacy -in %s -out %s`, name the result here, and give the new "
               "pass phrase as ssl.key.password",
               shell_word(translation, location, ""), shell_word(translation, location, ".pem"));
    if (format != FORMAT_JAVA)
        return format == FORMAT_PEM ? STORE_PEM : STORE_PKCS12;
    complain(translation->loading, location->place,
             "%s is a JKS store, and a key must be PKCS12 or PEM; run `keytool -importkeystore "
             "-srckeystore %s -destkeystore %s -deststoretype PKCS12`, name the result here, and "
             "make the store's type PKCS12",
             location->key, shell_word(translation, location, ""),
             shell_word(translation, location, ".p12"));
    return STORE_REFUSED;
}

struct node
pem_text(struct translation *translation, const struct setting *setting)
{
    const struct millrace_text text = setting_text(setting);

    if (setting->unresolved || memchr(text.data, '\n', text.length) != NULL)
        return draft_value(translation->draft, setting);

    char *const lines = millrace_arena_array(translation->loading->arena, text.length + 1, 2);
    char *to = lines;
    size_t column = 0;
    if (lines == NULL) {
        complain_of_memory(translation->loading, setting->place);
        return draft_value(translation->draft, setting);
    }
    for (const char *at = text.data; at < text.data + text.length;) {
        const char *const closing =
            after_prefix(at, DASHES) != NULL ? strstr(at + strlen(DASHES), DASHES) : NULL;

        if (column == PEM_LINE || (closing != NULL && column > 0)) {
            *to++ = '\n';
            column = 0;
        }
        if (closing != NULL) {
            to = mempcpy(to, at, (size_t)(closing - at) + strlen(DASHES));
            *to++ = '\n';
            at = closing + strlen(DASHES);
        } else if ((unsigned char)*at++ > ' ') {
            *to++ = at[-1];
            column++;
        }
    }
    return draft_derived(translation->draft, setting, lines);
}
