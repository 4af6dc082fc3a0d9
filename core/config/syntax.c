/* One pass over the tokens of a native file, which makes up for what libconfig 1.5 gets wrong.
 *
 * It wraps large integers, so numbers are put in quotes and parsed with their option. It refuses
 * groups inside [...] and a comma after the last item, so lists are rewritten. It joins two strings
 * when the comma between them was forgotten, so that is refused. And all it says of any slip is
 * "syntax error", so the usual ones are named here. No message quotes a value: it may be a secret.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/syntax.h"

#define DEEPEST_NESTING 16
#define MOST_SETTINGS 1000 /* in a group; libconfig compares each with all before it */
#define NO_ITEM SIZE_MAX

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BLANKS " \t\n\f"

static const char no_break_space[] = "\xc2\xa0";

/* The file itself is the outermost group. */
struct bracket {
    char closer;
    unsigned line;
    size_t settings;
    size_t last_comma; /* in the output, after the latest item of a list; or NO_ITEM */
};

enum token {
    TOKEN_OTHER,
    TOKEN_EQUALS,
    TOKEN_STRING,
    TOKEN_VALUE /* of any other kind */
};

struct scanner {
    struct loading *loading;
    struct place place;
    const char *next;
    struct millrace_buffer *output;
    struct bracket open[DEEPEST_NESTING];
    size_t depth;
    enum token previous;
};

static bool
refuse(struct scanner *scanner, const char *problem)
{
    return complain(scanner->loading, scanner->place, "%s", problem);
}

static bool
emit(struct scanner *scanner, const char *text, size_t length)
{
    return millrace_buffer_append(scanner->output, text, length) ||
           complain_of_memory(scanner->loading, scanner->place);
}

static bool
starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool
starts_comment(const char *text)
{
    return *text == '#' || starts_with(text, "//") || starts_with(text, "/*");
}

static bool
in_list(const struct scanner *scanner)
{
    const char closer = scanner->open[scanner->depth].closer;

    return closer == ']' || closer == ')';
}

static bool
after_value(const struct scanner *scanner)
{
    return scanner->previous == TOKEN_STRING || scanner->previous == TOKEN_VALUE;
}

/* Moves on to `end`, keeping only the line breaks. */
static bool
skip_to(struct scanner *scanner, const char *end)
{
    for (; scanner->next < end; scanner->next++) {
        if (*scanner->next == '\n') {
            scanner->place.line++;
            if (!emit(scanner, "\n", 1))
                return false;
        }
    }
    return emit(scanner, " ", 1);
}

static bool
scan_comment(struct scanner *scanner)
{
    if (!starts_with(scanner->next, "/*"))
        return skip_to(scanner, scanner->next + strcspn(scanner->next, "\n"));

    const char *const end = strstr(scanner->next + 2, "*/");
    if (end == NULL)
        return refuse(scanner, "this comment never ends; close it with */");
    return skip_to(scanner, end + 2);
}

static bool
begin_value(struct scanner *scanner, enum token token)
{
    const bool continues_text = token == TOKEN_STRING && scanner->previous == TOKEN_STRING;

    if (in_list(scanner))
        return !after_value(scanner) ||
               refuse(scanner, "two items of a list have nothing between them; add a comma");
    if (scanner->previous == TOKEN_EQUALS || continues_text)
        return true;
    return refuse(scanner, "this value belongs to no setting; write name = value, without quotes "
                           "around the name, and put several values in [ ]");
}

/* An item gets its comma at once, which also makes libconfig credit it to the right line. */
static bool
end_value(struct scanner *scanner, enum token token)
{
    scanner->previous = token;
    if (!in_list(scanner))
        return true;
    scanner->open[scanner->depth].last_comma = scanner->output->length;
    return emit(scanner, ",", 1);
}

static bool
scan_string(struct scanner *scanner)
{
    const char *const start = scanner->next;
    const char *end = start + 1;
    unsigned breaks = 0;

    for (; *end != '"' && *end != '\0'; end++) {
        if (starts_with(end, "\\x00") || starts_with(end, "\\X00"))
            return refuse(scanner, "text cannot hold a zero byte; remove the \\x00");
        if (*end == '\n')
            breaks++;
        else if (*end == '\\' && (end[1] == '"' || end[1] == '\\'))
            end++;
    }

    /* Text may span lines, but a quote with a word hard behind it was meant to open the next. */
    if (*end == '\0' ||
        (breaks > 0 && strchr(BLANKS ";,)]}", end[1]) == NULL && !starts_comment(end + 1)))
        return refuse(scanner, "text on this line is not closed; end it with a double quote, and "
                               "write a quote or backslash inside it as \\\" or \\\\");
    if (!begin_value(scanner, TOKEN_STRING))
        return false;
    scanner->next = end + 1;
    scanner->place.line += breaks;
    return emit(scanner, start, (size_t)(scanner->next - start)) &&
           end_value(scanner, TOKEN_STRING);
}

static bool
scan_opener(struct scanner *scanner)
{
    static const char pairs[] = "{}[]()";
    const char closer = strchr(pairs, *scanner->next++)[1];

    if (!begin_value(scanner, TOKEN_VALUE))
        return false;
    if (scanner->depth + 1 == DEEPEST_NESTING)
        return refuse(scanner,
                      "brackets are nested deeper than any setting; remove the extra ones");
    scanner->open[++scanner->depth] = (struct bracket){closer, scanner->place.line, 0, NO_ITEM};
    scanner->previous = TOKEN_OTHER;
    return emit(scanner, closer == '}' ? "{" : "(", 1);
}

static bool
refuse_unclosed(struct scanner *scanner)
{
    const struct bracket *const bracket = &scanner->open[scanner->depth];

    return complain(scanner->loading, scanner->place,
                    "the %s that begins on line %u is still open; close it with %c",
                    in_list(scanner) ? "list" : "group", bracket->line, bracket->closer);
}

static bool
scan_closer(struct scanner *scanner)
{
    const struct bracket *const bracket = &scanner->open[scanner->depth];

    if (scanner->depth == 0)
        return refuse(scanner, "this bracket closes nothing; remove it");
    if (*scanner->next++ != bracket->closer)
        return refuse_unclosed(scanner);
    if (bracket->last_comma != NO_ITEM)
        scanner->output->data[bracket->last_comma] = ')';
    else if (!emit(scanner, bracket->closer == '}' ? "}" : ")", 1))
        return false;
    scanner->depth--;
    return end_value(scanner, TOKEN_VALUE);
}

static bool
scan_punctuation(struct scanner *scanner)
{
    const char *const mark = scanner->next++;

    if (!in_list(scanner)) {
        scanner->previous = *mark == '=' || *mark == ':' ? TOKEN_EQUALS : TOKEN_OTHER;
        return emit(scanner, mark, 1);
    }
    if (*mark == ';')
        return complain(scanner->loading, scanner->place,
                        "the list that begins on line %u cannot hold a semicolon; put commas "
                        "between its items, and close it with %c",
                        scanner->open[scanner->depth].line, scanner->open[scanner->depth].closer);
    if (*mark != ',')
        return refuse(scanner, "a list holds only values; write a pair as one text, \"key=value\"");
    if (!after_value(scanner))
        return refuse(scanner, "this comma follows no item; remove it");
    scanner->previous = TOKEN_OTHER;
    return true;
}

/* The length of the number that `word` is, without libconfig's suffix L; zero if it is none. */
static size_t
number_length(struct millrace_text word)
{
    const size_t sign = strspn(word.data, "+-");
    const size_t length = strspn(word.data, DIGITS "+-.eE");

    if (strspn(word.data + sign, DIGITS ".") == 0)
        return 0;
    return length + strspn(word.data + length, "L") == word.length ? length : 0;
}

static bool
scan_bare_value(struct scanner *scanner, struct millrace_text word)
{
    const bool boolean = millrace_text_equal_fold(word, millrace_text_of("true")) ||
                         millrace_text_equal_fold(word, millrace_text_of("false"));
    const size_t length = boolean ? word.length : number_length(word);

    if (length == 0)
        return refuse(scanner, "this value is not a number, true or false; put it in plain double "
                               "quotes, as in \"text\" or \"32MiB\"");
    return begin_value(scanner, TOKEN_VALUE) && emit(scanner, "\"", 1) &&
           emit(scanner, word.data, length) && emit(scanner, "\"", 1) &&
           end_value(scanner, TOKEN_VALUE);
}

static bool
scan_name(struct scanner *scanner, struct millrace_text word)
{
    const char after = scanner->next[strspn(scanner->next, BLANKS)];

    if (starts_with(word.data, "@include"))
        return refuse(scanner, "@include is not supported; name each file on the command line");
    if (after != '=' && after != ':' && !starts_comment(scanner->next + strspn(scanner->next, " ")))
        return refuse(scanner, "this is not a setting; write name = value, with numbers as plain "
                               "digits and text in double quotes, or start a comment with #");
    if (strspn(word.data, LETTERS) == 0 || strspn(word.data, LETTERS DIGITS "_-") < word.length)
        return refuse(scanner, "a name holds only letters, digits and underscores; write nested "
                               "settings as a = { b = 1; }, and free-form keys as [\"a.b=1\"]");
    if (++scanner->open[scanner->depth].settings > MOST_SETTINGS)
        return complain(scanner->loading, scanner->place,
                        "a group has more than %d settings; remove those that it does not need",
                        MOST_SETTINGS);
    scanner->previous = TOKEN_OTHER;
    return emit(scanner, word.data, word.length);
}

static bool
scan_word(struct scanner *scanner)
{
    struct millrace_text word = {scanner->next, 1};

    while (strchr(BLANKS "\"{}[]()=:;,", word.data[word.length]) == NULL &&
           !starts_comment(word.data + word.length))
        word.length++;
    scanner->next += word.length;

    if (in_list(scanner) && scanner->next[strspn(scanner->next, BLANKS)] == '=')
        return complain(scanner->loading, scanner->place,
                        "the list that begins on line %u cannot hold a setting; close it with %c, "
                        "put the settings in { }, or write a pair as \"key=value\"",
                        scanner->open[scanner->depth].line, scanner->open[scanner->depth].closer);
    if (in_list(scanner) || scanner->previous == TOKEN_EQUALS)
        return scan_bare_value(scanner, word);
    return scan_name(scanner, word);
}

static bool
scan_token(struct scanner *scanner)
{
    const char *const next = scanner->next;

    if (strchr(BLANKS, *next) != NULL)
        return skip_to(scanner, next + strspn(next, BLANKS));
    if (starts_with(next, no_break_space))
        return skip_to(scanner, next + strlen(no_break_space));
    if (starts_comment(next))
        return scan_comment(scanner);
    if (*next == '"')
        return scan_string(scanner);
    if (strchr("{[(", *next) != NULL)
        return scan_opener(scanner);
    if (strchr("}])", *next) != NULL)
        return scan_closer(scanner);
    if (strchr("=:;,", *next) != NULL)
        return scan_punctuation(scanner);
    return scan_word(scanner);
}

bool
syntax_prepare(struct loading *loading, const char *path, const char *text,
               struct millrace_buffer *output)
{
    struct scanner scanner = {
        .loading = loading, .place = {.path = path, .line = 1}, .next = text, .output = output};

    while (*scanner.next != '\0') {
        if (!scan_token(&scanner))
            return false;
    }
    if (scanner.depth > 0) {
        scanner.place.line = scanner.open[scanner.depth].line;
        return refuse_unclosed(&scanner);
    }
    return emit(&scanner, "", 1);
}
