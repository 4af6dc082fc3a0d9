/* Compiling a schema from what a registry sent.
 * SPDX-License-Identifier: Apache-2.0 */
#include "compile.h"

#include "../logical/logical.h"
#include "schema/read.h"

#define ROOT_PATH "its .proto"

/* Text that declares anything has a semicolon or a brace. A comment alone starts with a slash. */
static bool
is_base64(struct millrace_text text)
{
    size_t length = 0;

    return logical_base64(text, NULL, &length) && length > 0 && text.data[0] != '/';
}

static bool
read_base64(struct pb_model *model, struct pb_file *file, struct millrace_text text)
{
    char *const bytes = pb_allocate(model, logical_base64_room(text.length), 1);
    size_t length = 0;

    return bytes != NULL && logical_base64(text, bytes, &length) &&
           pb_read_descriptor(model, file, (struct millrace_text){bytes, length});
}

/* NULL on failure. */
static struct pb_file *
load(struct pb_model *model, const struct registry_document *document)
{
    const char *const path = document->name[0] == '\0' ? ROOT_PATH : document->name;

    for (uint32_t i = 0; i < model->files.count; i++) {
        struct pb_file *const file = model->files.items[i];

        if (file->origin == document->text.data)
            return file;
    }

    struct pb_file *const file = pb_add_file(model, document->name, path);
    if (file == NULL)
        return NULL;
    file->origin = document->text.data;
    if (is_base64(document->text))
        return read_base64(model, file, document->text) ? file : NULL;
    return pb_read_text(model, file, document->text) ? file : NULL;
}

/* From the end: where two versions go by one name, the one nearest to the schema itself counts. */
static bool
read_import(const void *context, struct pb_model *model, struct pb_import *import)
{
    const struct registry_schema *const documents = context;

    for (size_t i = documents->count; i-- > 0;) {
        if (strcmp(documents->documents[i].name, import->name) == 0) {
            import->file = load(model, &documents->documents[i]);
            return import->file != NULL;
        }
    }
    return true;
}

enum millrace_status
pb_compile_documents(const struct registry_schema *documents, struct pb_style style,
                     struct pb_schema **schema, struct millrace_error *error)
{
    const struct pb_importer importer = {
        .read = read_import,
        .context = documents,
        .remedy = "register the schema with a reference to it",
        .lenient = true,
    };

    *schema = pb_schema_begin(style, error);
    if (*schema == NULL)
        return millrace_fail_memory(error);
    load(&(*schema)->model, &documents->documents[documents->count - 1]);
    return pb_schema_complete(schema, &importer);
}
