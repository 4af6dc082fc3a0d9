/* Classifying replies.
 * SPDX-License-Identifier: Apache-2.0 */
#include "failure.h"

#include "options.h"
#include "web/proxy.h"

#include <inttypes.h>
#include <stdlib.h>

/* Leaves room in an error for the action and the remedy. */
#define LONGEST_QUOTE 600

static const int transient_codes[] = {
    3,   /* UNEXPECTED_END_OF_FILE */
    107, /* FILE_DOESNT_EXIST */
    159, /* TIMEOUT_EXCEEDED */
    164, /* READONLY */
    202, /* TOO_MANY_SIMULTANEOUS_QUERIES */
    203, /* NO_FREE_CONNECTION */
    209, /* SOCKET_TIMEOUT */
    210, /* NETWORK_ERROR */
    225, /* NO_ZOOKEEPER */
    236, /* ABORTED */
    241, /* MEMORY_LIMIT_EXCEEDED */
    242, /* TABLE_IS_READ_ONLY */
    244, /* UNEXPECTED_ZOOKEEPER_ERROR */
    252, /* TOO_MANY_PARTS */
    254, /* NO_ACTIVE_REPLICAS */
    279, /* ALL_CONNECTION_TRIES_FAILED */
    285, /* TOO_FEW_LIVE_REPLICAS */
    286, /* UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE */
    319, /* UNKNOWN_STATUS_OF_INSERT */
    341, /* UNFINISHED */
    394, /* QUERY_WAS_CANCELLED */
    425, /* SYSTEM_ERROR */
    439, /* CANNOT_SCHEDULE_TASK */
    473, /* DEADLOCK_AVOIDED */
    517, /* CANNOT_ASSIGN_ALTER */
    529, /* NOT_A_LEADER */
    667, /* NOT_INITIALIZED */
    733, /* TABLE_IS_BEING_RESTARTED */
    745, /* SERVER_OVERLOADED */
    999, /* KEEPER_EXCEPTION */
};

/* What a constraint or a default can throw at one value. A dry run has the last word. */
static const int row_codes[] = {
    6,   /* CANNOT_PARSE_TEXT */
    11,  /* POSITION_OUT_OF_BOUND */
    12,  /* PARAMETER_OUT_OF_BOUND */
    25,  /* CANNOT_PARSE_ESCAPE_SEQUENCE */
    26,  /* CANNOT_PARSE_QUOTED_STRING */
    27,  /* CANNOT_PARSE_INPUT_ASSERTION_FAILED */
    32,  /* ATTEMPT_TO_READ_AFTER_EOF, as from toInt64('') */
    36,  /* BAD_ARGUMENTS */
    38,  /* CANNOT_PARSE_DATE */
    41,  /* CANNOT_PARSE_DATETIME */
    69,  /* ARGUMENT_OUT_OF_BOUND */
    70,  /* CANNOT_CONVERT_TYPE */
    72,  /* CANNOT_PARSE_NUMBER */
    117, /* INCORRECT_DATA */
    128, /* TOO_LARGE_ARRAY_SIZE */
    131, /* TOO_LARGE_STRING_SIZE */
    135, /* ZERO_ARRAY_OR_TUPLE_INDEX */
    153, /* ILLEGAL_DIVISION */
    190, /* SIZES_OF_ARRAYS_DONT_MATCH */
    306, /* TOO_DEEP_RECURSION */
    321, /* VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE */
    349, /* CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN */
    376, /* CANNOT_PARSE_UUID */
    395, /* FUNCTION_THROW_IF_VALUE_IS_NON_ZERO */
    407, /* DECIMAL_OVERFLOW */
    427, /* CANNOT_COMPILE_REGEXP */
    441, /* CANNOT_PARSE_DOMAIN_VALUE_FROM_STRING */
    467, /* CANNOT_PARSE_BOOL */
    469, /* VIOLATED_CONSTRAINT */
    490, /* CANNOT_FORMAT_DATETIME */
    632, /* UNEXPECTED_DATA_AFTER_PARSED_VALUE */
    675, /* CANNOT_PARSE_IPV4 */
    676, /* CANNOT_PARSE_IPV6 */
    691, /* UNKNOWN_ELEMENT_OF_ENUM */
};

static bool
is_listed(int code, const int *codes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (codes[i] == code)
            return true;
    }
    return false;
}

static const char *
remedy_for_code(int code)
{
    switch (code) {
    case CODE_NO_SUCH_COLUMN:
        return "unless an ALTER is still on its way to this replica or shard, add the column there";
    case CODE_UNKNOWN_TABLE:
        return "create the table, or correct the sink's table or tables";
    case CODE_UNKNOWN_DATABASE:
        return "create the database, or correct the sink's database";
    case CODE_UNKNOWN_SETTING:
        return "correct the sink's settings";
    case 192: /* UNKNOWN_USER */
    case 193: /* WRONG_PASSWORD */
    case 194: /* REQUIRED_PASSWORD */
    case 516: /* AUTHENTICATION_FAILED */
        return "correct the sink's user and password";
    case 452: /* SETTING_CONSTRAINT_VIOLATION */
        return "let the user's profile change this setting";
    case CODE_ACCESS_DENIED:
        return "GRANT the user what the server asks for";
    default:
        return "mend this on the server, and the pipeline will resume by itself";
    }
}

static const char *
remedy_for_status(long status)
{
    if (status >= 300 && status < 400)
        return "redirects are not followed, so set url to the server itself";
    if (status == 413)
        return "raise the proxy's limit on the size of a request";
    return "check that url names ClickHouse's HTTP interface (port 8123 or 8443 by default)";
}

static const char *
text_of(const struct http_reply *reply)
{
    return reply->text.length > 0 ? reply->text.data : "";
}

bool
failure_absent(const struct http_reply *reply)
{
    return reply->ending == HTTP_ANSWERED && reply->status == 200 && !reply->has_exception;
}

int
failure_code(const struct http_reply *reply)
{
    static const char label[] = "Code: ";

    if (reply->exception != 0)
        return reply->exception;

    const char *const found = strstr(text_of(reply), label);
    if (found == NULL || strstr(found, "Exception") == NULL)
        return 0;

    const long code = strtol(found + sizeof label - 1, NULL, 10);
    return code > 0 && code <= INT16_MAX ? (int)code : 0;
}

/* The start of the server's words, on one line. */
static void
quote_reply(const struct http_reply *reply, char quote[static LONGEST_QUOTE + 1])
{
    const char *const text = text_of(reply);
    size_t length = 0;
    size_t i = 0;

    for (; text[i] != '\0' && length < LONGEST_QUOTE; i++) {
        if ((unsigned char)text[i] > ' ')
            quote[length++] = text[i];
        else if (length > 0 && quote[length - 1] != ' ')
            quote[length++] = ' ';
    }
    /* Drops the whole of a UTF-8 character that has been cut. */
    for (; length > 0 && ((unsigned char)text[i] & 0xC0) == 0x80; i--)
        length--;
    while (length > 0 && quote[length - 1] == ' ')
        length--;
    quote[length] = '\0';

    char *const version = strstr(quote, " (version ");
    if (version != NULL)
        *version = '\0';
}

/* The parsers of text have many more codes, but name the row that they were at. */
static bool
blames_text(const struct http_reply *reply, int code)
{
    return code != CODE_NOT_IMPLEMENTED && strstr(text_of(reply), "(at row ") != NULL;
}

static enum millrace_status
explain_exception(const struct http_reply *reply, int code, struct millrace_error *error)
{
    char quote[LONGEST_QUOTE + 1];

    quote_reply(reply, quote);
    if (quote[0] == '\0')
        (void)millrace_fail(error, MILLRACE_BLOCKED, "exception code %d", code);
    else
        (void)millrace_fail(error, MILLRACE_BLOCKED, "%s", quote);

    if (is_listed(code, transient_codes, MILLRACE_COUNT(transient_codes)))
        return MILLRACE_TRANSIENT;
    if (is_listed(code, row_codes, MILLRACE_COUNT(row_codes)) || blames_text(reply, code))
        return MILLRACE_BAD_RECORD;
    return millrace_fail(error, MILLRACE_BLOCKED, "%s; %s", error->message, remedy_for_code(code));
}

static enum millrace_status
explain_status(const struct http_reply *reply, struct millrace_error *error)
{
    const long status = reply->status;
    char quote[LONGEST_QUOTE + 1];

    /* These pages are not quoted, since a gateway may repeat the login on them. */
    if (status == 407)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the proxy refuses (HTTP status 407); check the login in proxy");
    if (status == 401 || status == 403)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "refused with HTTP status %ld; correct the sink's user and password, "
                             "or the proxy's login and rules",
                             status);

    quote_reply(reply, quote);
    /* A gateway may finish the handshake, and only then turn the client's certificate down. */
    if (status / 100 == 4 && strcasestr(quote, "certificate") != NULL)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "HTTP status %ld \"%s\"; set certificate_file to a certificate that "
                             "the server trusts",
                             status, quote);
    if (status == 400 && strstr(quote, "HTTPS") != NULL)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "HTTP status %ld \"%s\"; write https:// in url", status, quote);
    if (status == 408 || status == 429 || (status >= 502 && status <= 504))
        return millrace_fail(error, MILLRACE_TRANSIENT, "HTTP status %ld \"%s\"", status, quote);
    return millrace_fail(error, MILLRACE_BLOCKED, "unexpected reply, HTTP status %ld \"%s\"; %s",
                         status, quote, remedy_for_status(status));
}

static enum millrace_status
explain_breakage(const struct http_reply *reply, struct millrace_error *error)
{
    switch (reply->outcome.result) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the reply is not HTTP; %s, and whether it should be http or https",
                             remedy_for_status(0));
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_SEND_FAIL_REWIND:
        return millrace_fail(error, MILLRACE_TRANSIENT, "the connection closed without a reply");
    default:
        return web_outcome_explain(&reply->outcome, &options_web_keys, error);
    }
}

static enum millrace_status
explain(const struct http_request *request, struct millrace_error *error)
{
    const struct http_reply *const reply = &request->reply;
    const int code = failure_code(reply);

    switch (reply->ending) {
    case HTTP_ANSWERED:
        return code != 0 ? explain_exception(reply, code, error) : explain_status(reply, error);
    case HTTP_BROKEN:
        /* A server or proxy that refuses early may hang up on the rest of the request. */
        if (code == 0 && reply->status / 100 == 4)
            return explain_status(reply, error);
        return code != 0 ? explain_exception(reply, code, error) : explain_breakage(reply, error);
    case HTTP_SILENT:
        return millrace_fail(error, MILLRACE_TRANSIENT, "timed out after %" PRId64 " ms of silence",
                             request->patience_ms);
    case HTTP_WITHHELD:
        return millrace_fail(error, MILLRACE_TRANSIENT,
                             "held back, since the batch may no longer be this worker's");
    case HTTP_CANCELLED:
        return millrace_fail(error, MILLRACE_TRANSIENT, "cancelled");
    case HTTP_OVERSIZED:
        return millrace_fail(error, MILLRACE_BLOCKED, "the reply is too large; %s",
                             remedy_for_status(0));
    case HTTP_OUT_OF_MEMORY:
        break;
    }
    return millrace_fail_memory(error);
}

enum millrace_status
failure_explain(const struct http_request *request, const char *action,
                struct millrace_error *error)
{
    const struct http_reply *const reply = &request->reply;
    const enum millrace_status status = explain(request, error);

    if (failure_code(reply) == 0 && (reply->ending == HTTP_ANSWERED ||
                                     reply->ending == HTTP_BROKEN || reply->ending == HTTP_SILENT))
        web_proxy_mention(reply->proxy_variable, error);
    return millrace_fail(error, status, "cannot %.200s at %s: %s", action, request->address->label,
                         error->message);
}
