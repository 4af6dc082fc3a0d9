/* millrace import: printing the native equivalent of Kafka Connect's files.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "connect/connect.h"

static enum exit_status
import(const struct arguments *arguments)
{
    if (arguments->operands.count == 0)
        return refuse_usage("no connector was given; name its .json or .properties FILE");
    return connect_import(arguments->operands, flag_value(arguments, FLAG_WORKER),
                          flag_given(arguments, FLAG_WITH_SECRETS), logged_complaints, stdout)
               ? EXIT_OK
               : EXIT_USAGE;
}

const struct command import_command = {
    .name = "import",
    .summary = "print the native equivalent of a Kafka Connect configuration",
    .usage = "millrace import [OPTION]... FILE...\n",
    .description = "Prints one native file with the same consumer groups and behaviour as the\n"
                   "connectors. Secrets are referred to, not printed.\n",
    .takes = {[FLAG_WORKER] = true, [FLAG_WITH_SECRETS] = true},
    .run = import,
};
