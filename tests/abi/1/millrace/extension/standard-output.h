/* A sink that writes its records to standard output. The core then keeps its own summary off it.
 * There is no table: any pointer but NULL says yes.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_STANDARD_OUTPUT_H
#define MILLRACE_EXTENSION_STANDARD_OUTPUT_H

#include <millrace/sink.h>

#define MILLRACE_EXTENSION_STANDARD_OUTPUT "millrace.standard-output/1"

#endif
