/* JSON Schema, drafts 4 to 2020-12, as a source of types. It is not used to validate.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_JSON_SCHEMA_READ_H
#define CONVERTERS_JSON_SCHEMA_READ_H

#include "registry/registry.h"
#include "typed/rule.h"

/* Makes the rule for a schema, in `workspace`. BAD_RECORD if the schema is not valid, and BLOCKED
 * if it is beyond a limit or refers to something that is not there. */
enum millrace_status json_schema_read(struct millrace_workspace *workspace,
                                      const struct registry_schema *schema, struct rule **rule,
                                      struct millrace_error *error);

#endif
