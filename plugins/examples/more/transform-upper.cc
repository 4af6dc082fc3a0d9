/* A transform in C++, which puts one text field in capitals.
 *
 *     c++ -std=c++20 -shared -fPIC -o transform-upper.so transform-upper.cc \
 *         $(pkg-config --cflags --libs millrace)
 *
 * The core zeroes an instance and runs no constructor, and no exception may leave a callback.
 * Designators must come in the order of the members.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/transform.h>

#include <algorithm>
#include <string_view>

namespace
{

struct Upper {
    millrace_selector selector;
};

const millrace_option options[] = {
    MILLRACE_OPTION_STRING(Upper, selector.name, .required = true, .key = "field",
                           .help = "The field whose ASCII letters become capitals."),
    MILLRACE_OPTION_END,
};

char
capital(char letter)
{
    return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

millrace_status
apply(void *self, millrace_record *record, millrace_error *error) noexcept
{
    auto *const upper = static_cast<Upper *>(self);
    millrace_value *const value =
        millrace_select(&upper->selector, record->workspace, &record->value);

    if (value == nullptr || millrace_value_plain(*value).type != MILLRACE_TYPE_STRING)
        return MILLRACE_OK;
    *value = millrace_value_plain(*value); /* a schema may have wrapped it in a union */

    const std::string_view text(value->as.text, value->length);
    auto *const copy =
        static_cast<char *>(millrace_arena_alloc(&record->workspace->scratch, text.size()));
    if (copy == nullptr)
        return millrace_fail_memory(error);
    std::transform(text.begin(), text.end(), copy, capital);
    value->as.text = copy;
    return MILLRACE_OK;
}

} // namespace

MILLRACE_TRANSFORM(.name = "upper", .summary = "Put a text field in capitals",
                   .instance_size = sizeof(Upper), .options = options, .apply = apply);
