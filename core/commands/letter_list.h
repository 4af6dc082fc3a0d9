/* `millrace dead-letters FILE list`.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_COMMANDS_LETTER_LIST_H
#define CORE_COMMANDS_LETTER_LIST_H

#include "letters/shortlist.h"

/* Reads the chosen letters, and prints their reasons, the commonest first. */
enum millrace_status letter_list_print(struct mailbox *mailbox, const struct shortlist *shortlist,
                                       bool as_json, struct millrace_error *error);

/* Prints a line for each sort of letter that the shortlist found and did not choose. */
void letter_list_print_rest(const struct shortlist *shortlist);

#endif
