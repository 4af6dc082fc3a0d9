# Records into Native blocks: the half of the ClickHouse sink that does no I/O.

noinst_LTLIBRARIES += sinks/clickhouse/native/libnative.la
LIBNATIVE = sinks/clickhouse/native/libnative.la

sinks_clickhouse_native_libnative_la_SOURCES = \
	sinks/clickhouse/native/block.c \
	sinks/clickhouse/native/block.h \
	sinks/clickhouse/native/column.c \
	sinks/clickhouse/native/column.h \
	sinks/clickhouse/native/encode.c \
	sinks/clickhouse/native/encode.h \
	sinks/clickhouse/native/encode_container.c \
	sinks/clickhouse/native/encode_dynamic.c \
	sinks/clickhouse/native/encode_json.c \
	sinks/clickhouse/native/encode_number.c \
	sinks/clickhouse/native/encode_text.c \
	sinks/clickhouse/native/encode_time.c \
	sinks/clickhouse/native/encode_variant.c \
	sinks/clickhouse/native/finish.c \
	sinks/clickhouse/native/layout.c \
	sinks/clickhouse/native/layout.h \
	sinks/clickhouse/native/names.c \
	sinks/clickhouse/native/names.h \
	sinks/clickhouse/native/native.h \
	sinks/clickhouse/native/nest.c \
	sinks/clickhouse/native/oneof.c \
	sinks/clickhouse/native/oneof.h \
	sinks/clickhouse/native/pack.c \
	sinks/clickhouse/native/pack.h \
	sinks/clickhouse/native/quote.c \
	sinks/clickhouse/native/render.c \
	sinks/clickhouse/native/render.h \
	sinks/clickhouse/native/scanner.c \
	sinks/clickhouse/native/scanner.h \
	sinks/clickhouse/native/statement.c \
	sinks/clickhouse/native/statement.h \
	sinks/clickhouse/native/targets.c \
	sinks/clickhouse/native/type.c \
	sinks/clickhouse/native/type.h \
	sinks/clickhouse/native/wire.c \
	sinks/clickhouse/native/wire.h \
	sinks/clickhouse/native/words.c \
	sinks/clickhouse/native/words.h \
	sinks/clickhouse/native/writer.c \
	sinks/clickhouse/native/writer.h
sinks_clickhouse_native_libnative_la_CPPFLAGS = $(AM_CPPFLAGS) $(LZ4_CFLAGS)
sinks_clickhouse_native_libnative_la_LIBADD = $(LZ4_LIBS)
