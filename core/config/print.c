/* From the tree of settings to libconfig's syntax, laid out as a person would.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/print.h"

#define INDENT 2
#define MOST_ON_A_LINE 60
#define MOST_BARE_DIGITS 9 /* libconfig wraps what does not fit 32 bits */

static bool
needs_no_quotes(const char *text)
{
    const size_t digits = strspn(text, "0123456789");

    return strcmp(text, "true") == 0 || strcmp(text, "false") == 0 ||
           (digits > 0 && digits <= MOST_BARE_DIGITS && text[digits] == '\0' && text[0] != '0');
}

static void
print_quoted(FILE *output, const char *text)
{
    (void)fputc('"', output);
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\')
            (void)fprintf(output, "\\%c", *text);
        else if (*text == '\n')
            (void)fputs("\\n", output);
        else if ((unsigned char)*text < ' ')
            (void)fprintf(output, "\\x%02x", (unsigned)*text);
        else
            (void)fputc(*text, output);
    }
    (void)fputc('"', output);
}

static size_t
width_of(const struct node *node)
{
    size_t width = node->kind == NODE_TEXT ? strlen(node->portable) : 0;

    for (size_t i = 0; i < node->count; i++) {
        const struct node *const child = &node->children[i];

        width += width_of(child) + sizeof " = \"\"" +
                 (node->kind == NODE_GROUP ? strlen(child->key) : 0);
    }
    return width;
}

static void
begin_item(FILE *output, bool on_one_line, int depth)
{
    if (on_one_line)
        (void)fputc(' ', output);
    else
        (void)fprintf(output, "\n%*s", depth * INDENT, "");
}

static void print_setting(FILE *output, const struct node *node, int depth);

static void
print_value(FILE *output, const struct node *node, int depth)
{
    if (node->kind == NODE_TEXT) {
        print_quoted(output, node->portable);
        return;
    }

    const bool group = node->kind == NODE_GROUP;
    const bool of_groups = node->count > 0 && node->children[0].kind == NODE_GROUP;
    const char *const brackets = group ? "{}" : of_groups ? "()" : "[]";
    const bool on_one_line = width_of(node) <= MOST_ON_A_LINE;

    (void)fputc(brackets[0], output);
    for (size_t i = 0; i < node->count; i++) {
        begin_item(output, on_one_line, depth + 1);
        (group ? print_setting : print_value)(output, &node->children[i], depth + 1);
        if (!group && i + 1 < node->count)
            (void)fputc(',', output);
    }
    begin_item(output, on_one_line, depth);
    (void)fputc(brackets[1], output);
}

static void
print_setting(FILE *output, const struct node *node, int depth)
{
    (void)fprintf(output, "%s = ", node->key);
    if (node->kind == NODE_TEXT && needs_no_quotes(node->portable))
        (void)fputs(node->portable, output);
    else
        print_value(output, node, depth);
    (void)fputc(';', output);
}

void
tree_print(FILE *output, const struct node *group)
{
    for (size_t i = 0; i < group->count; i++) {
        print_setting(output, &group->children[i], 0);
        (void)fputc('\n', output);
    }
}
