/* A converter whose values are always text or bytes, or a sink that takes nothing else. The core
 * refuses such a sink after any other converter, unless a transform comes between. There is no
 * table: any pointer but NULL says yes.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_TEXT_VALUES_H
#define MILLRACE_EXTENSION_TEXT_VALUES_H

#define MILLRACE_EXTENSION_TEXT_VALUES "millrace.text-values/1"

#endif
