/* The JSON workloads other than the click event.
 * SPDX-License-Identifier: Apache-2.0 */
#include "message.h"
#include "random.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    FIRST_SECOND = 1741910400, /* 2025-03-14 */
    SPARSE_ONE_IN = 5
};

static const char *const names[] = {"Ada", "Bruno", "Chloé", "Dev", "Emeka", "Farah", "Gus", "Hui"};
static const char *const cities[] = {"Lisbon", "Osaka", "Zürich", "Nairobi", "Denver", "Recife"};
static const char *const states[] = {"new", "paid", "packed", "shipped", "returned"};
static const char *const words[] = {"walnut", "linen",  "copper", "folding", "compact", "lamp",
                                    "kettle", "jacket", "stool",  "garden",  "travel",  "basket"};

static uint64_t
seconds(const struct message *message)
{
    return FIRST_SECOND + message->id / 100;
}

/* A sensor's reading. */
void
shape_tiny(struct message *message)
{
    uint64_t *random = &message->random;

    message_number(message, 0, "{\"id\":", message->id);
    message_number(message, 1, ",\"sensor\":", below(random, 100000));
    message_number(message, 2, ",\"time\":", seconds(message));
    message_begin_value(message, ",\"value\":");
    message_print(message, "%" PRIu32 ".", below(random, 400));
    message_print(message, "%" PRIu32, 1 + below(random, 9));
    message_end_value(message, 3);
    message_print(message, "}");
}

static void
print_phrase(struct message *message, const char *before, unsigned length)
{
    message_print(message, "%s\"", before);
    for (unsigned i = 0; i < length; i++)
        message_print(message, "%s%s", i == 0 ? "" : " ", PICK(&message->random, words));
    message_print(message, "\"");
}

static void
print_number(struct message *message, const char *before, uint32_t limit)
{
    message_print(message, "%s%" PRIu32, before, below(&message->random, limit));
}

static void
print_address(struct message *message)
{
    print_phrase(message, "{\"street\":", 3);
    message_print(message, ",\"city\":\"%s\"", PICK(&message->random, cities));
    print_number(message, ",\"postcode\":\"", 100000);
    print_number(message, "\",\"zone\":{\"region\":", 50);
    print_number(message, ",\"route\":", 5000);
    message_print(message, "}}");
}

static void
print_customer(struct message *message)
{
    const char *name = PICK(&message->random, names);

    print_number(message, "{\"id\":", 5000000);
    message_print(message, ",\"name\":\"%s\",\"email\":\"%s", name, name);
    print_number(message, ".", 10000);
    message_print(message, "@mail.example\",\"address\":");
    print_address(message);
    message_print(message, "}");
}

static void
print_item(struct message *message)
{
    print_number(message, "{\"sku\":\"SKU-", 10000000);
    print_phrase(message, "\",\"title\":", 4);
    print_number(message, ",\"quantity\":", 9);
    print_number(message, ",\"price\":{\"cents\":", 50000);
    print_number(message, ",\"tax_cents\":", 5000);
    message_print(message, ",\"currency\":\"EUR\"},\"gift\":%s",
                  below(&message->random, 8) == 0 ? "true" : "false");
    print_phrase(message, ",\"labels\":[", 1);
    print_phrase(message, ",", 1);
    message_print(message, "]}");
}

/* An order: objects three deep, an array of objects, and text with escapes. */
void
shape_nested(struct message *message)
{
    uint64_t *random = &message->random;
    const uint32_t items = 4 + below(random, 7);

    message_number(message, 0, "{\"id\":", message->id);
    message_number(message, 1, ",\"time\":", seconds(message));
    message_string(message, 2, ",\"state\":", PICK(random, states));
    message_begin_value(message, ",\"customer\":");
    print_customer(message);
    message_end_value(message, 3);
    message_begin_value(message, ",\"ship_to\":");
    print_address(message);
    message_end_value(message, 4);
    message_begin_value(message, ",\"items\":");
    for (uint32_t i = 0; i < items; i++) {
        message_print(message, i == 0 ? "[" : ",");
        print_item(message);
    }
    message_print(message, "]");
    message_end_value(message, 5);
    message_begin_value(message, ",\"note\":");
    message_print(message, "\"Ring twice.\\nAsk for \\\"%s\\\" at the desk.\"",
                  PICK(random, names));
    message_end_value(message, 6);
    message_print(message, "}");
}

static void
print_sparse_field(struct message *message, uint32_t column)
{
    char key[32];

    (void)snprintf(key, sizeof key, ",\"field_%" PRIu32 "\":", column);
    if (column % 2 == 0)
        message_number(message, column, key, below(&message->random, 1000000));
    else
        message_string(message, column, key, PICK(&message->random, words));
}

/* The id, then a fifth of the other columns, chosen and ordered anew for each message. */
void
shape_sparse(struct message *message, uint32_t columns)
{
    uint32_t unused[MESSAGE_MAX_COLUMNS] = {0};
    uint32_t left = 0;

    for (uint32_t column = 1; column < columns; column++)
        unused[left++] = column;
    message_number(message, 0, "{\"id\":", message->id);
    for (uint32_t filled = 1; filled < columns / SPARSE_ONE_IN && left > 0; filled++) {
        const uint32_t chosen = below(&message->random, left);

        print_sparse_field(message, unused[chosen]);
        unused[chosen] = unused[--left];
    }
    message_print(message, "}");
}

static void
print_old_row(struct message *message, const char *name, const char *city)
{
    message_print(message, "{\"id\":%" PRIu64 ",\"name\":\"%s\",\"city\":\"%s\",\"state\":\"new\"",
                  message->id, name, city);
    print_number(message, ",\"cents\":", 50000);
    message_print(message, ",\"updated\":%" PRIu64 "}", seconds(message) - 3600);
}

/* An insert or an update, as Debezium's PostgreSQL connector writes it without a schema. */
void
shape_debezium(struct message *message)
{
    uint64_t *random = &message->random;
    const bool update = below(random, 2) == 0;
    const char *name = PICK(random, names);
    const char *city = PICK(random, cities);
    const uint64_t ms = seconds(message) * 1000 + message->id % 100 * 10;

    message_print(message, "{\"before\":");
    if (update)
        print_old_row(message, name, city);
    else
        message_print(message, "null");
    message_number(message, 0, ",\"after\":{\"id\":", message->id);
    message_string(message, 1, ",\"name\":", name);
    message_string(message, 2, ",\"city\":", city);
    message_string(message, 3, ",\"state\":", PICK(random, states));
    message_number(message, 4, ",\"cents\":", below(random, 50000));
    message_number(message, 5, ",\"updated\":", seconds(message));
    message_print(message,
                  "},\"source\":{\"version\":\"3.0.8.Final\",\"connector\":\"postgresql\","
                  "\"name\":\"shop\",\"ts_ms\":%" PRIu64 ",\"snapshot\":\"false\",\"db\":\"shop\","
                  "\"schema\":\"public\",\"table\":\"orders\",\"txId\":%" PRIu64,
                  ms, 700 + message->id / 3);
    message_number(message, 6, ",\"lsn\":", 24023128 + message->id * 184);
    message_string(message, 7, ",\"xmin\":null},\"transaction\":null,\"op\":", update ? "u" : "c");
    message_number(message, 8, ",\"ts_ms\":", ms + below(random, 400));
    message_print(message, "}");
}
