/* Reading a JAAS entry by the rules of Java's StreamTokenizer, which Kafka uses.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/jaas.h"

#include <millrace/utf8.h>

#define SPACE " \t\n\r\f"

static const char *
skip_space(const char *text)
{
    for (;;) {
        text += strspn(text, SPACE);
        if (text[0] == '/' && text[1] == '/') {
            text += strcspn(text, "\n");
        } else if (text[0] == '/' && text[1] == '*') {
            const char *const end = strstr(text + 2, "*/");

            text = end != NULL ? end + 2 : text + strlen(text);
        } else {
            return text;
        }
    }
}

static struct millrace_text
take_word(const char **text)
{
    const struct millrace_text word = {*text, strcspn(*text, SPACE "=;\"'")};

    *text = skip_space(*text + word.length);
    return word;
}

/* `*text` is just past a backslash. Returns the end of what it wrote. */
static char *
unescape(const char **text, char *to)
{
    static const char letters[] = "abfnrtv";
    static const char controls[] = "\a\b\f\n\r\t\v";
    const char *const letter = strchr(letters, **text);
    const int most_digits = **text <= '3' ? 3 : 2;
    uint32_t code = 0;
    int digits = 0;

    for (; digits < most_digits && **text >= '0' && **text <= '7'; digits++)
        code = code * 8 + (uint32_t)(*(*text)++ - '0');
    if (digits > 0)
        return to + millrace_utf8_encode(code, to);
    *to = *(letter != NULL ? &controls[letter - letters] : *text);
    ++*text;
    return to + 1;
}

static enum millrace_status
refuse(const char *fault, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_INVALID,
                         "%s; write MODULE required username=\"NAME\" password=\"PASSWORD\";",
                         fault);
}

static enum millrace_status
take_value(const char **text, struct millrace_arena *arena, struct jaas_option *option,
           struct millrace_error *error)
{
    const char quote = **text;

    if (quote != '"' && quote != '\'') {
        option->written = take_word(text);
        option->value = millrace_arena_copy(arena, option->written);
        if (option->written.length == 0)
            return refuse("an option has no value", error);
        return option->value != NULL ? MILLRACE_OK : millrace_fail_memory(error);
    }

    const char *const start = *text + 1;
    const char *end = start;
    for (; *end != quote; end += *end == '\\' && end[1] != '\0' ? 2 : 1) {
        if (*end == '\0')
            return refuse("a quote is not closed", error);
    }
    option->written = (struct millrace_text){start, (size_t)(end - start)};

    char *to = millrace_arena_array(arena, option->written.length + MILLRACE_UTF8_LONGEST, 1);
    if (to == NULL)
        return millrace_fail_memory(error);
    option->value = to;
    for (const char *from = start; from < end;) {
        if (*from++ == '\\')
            to = unescape(&from, to);
        else
            *to++ = from[-1];
    }
    *text = skip_space(end + 1);
    return MILLRACE_OK;
}

static bool
is_control_flag(struct millrace_text word)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional"};

    for (size_t i = 0; i < MILLRACE_COUNT(flags); i++) {
        if (millrace_text_equal_fold(word, millrace_text_of(flags[i])))
            return true;
    }
    return false;
}

enum millrace_status
jaas_parse(const char *text, struct millrace_arena *arena, struct jaas *jaas,
           struct millrace_error *error)
{
    text = skip_space(text);
    *jaas = (struct jaas){.module = take_word(&text)};
    if (!is_control_flag(take_word(&text)))
        return refuse("it does not begin with a module and a word such as required", error);
    while (*text != ';' && *text != '\0') {
        if (jaas->count == JAAS_MOST_OPTIONS)
            return refuse("it has too many options", error);

        struct jaas_option *const option = &jaas->options[jaas->count++];
        option->name = take_word(&text);
        if (option->name.length == 0 || *text != '=')
            return refuse("an option is not followed by =", error);
        text = skip_space(text + 1);

        const enum millrace_status status = take_value(&text, arena, option, error);
        if (status != MILLRACE_OK)
            return status;
    }
    return *text == '\0' || *skip_space(text + 1) == '\0'
               ? MILLRACE_OK
               : refuse("something follows its semicolon", error);
}

const struct jaas_option *
jaas_find(const struct jaas *jaas, const char *name)
{
    for (size_t i = jaas->count; i > 0; i--) {
        if (millrace_text_equal(jaas->options[i - 1].name, millrace_text_of(name)))
            return &jaas->options[i - 1];
    }
    return NULL;
}
