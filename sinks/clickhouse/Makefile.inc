# The clickhouse sink. All but its descriptor is a library, which the unit tests link too.

include sinks/clickhouse/native/Makefile.inc

noinst_LTLIBRARIES += sinks/clickhouse/libclickhouse.la
CLICKHOUSE_CPPFLAGS = $(CURL_CFLAGS) $(LZ4_CFLAGS) $(ZSTD_CFLAGS)

sinks_clickhouse_libclickhouse_la_CPPFLAGS = $(AM_CPPFLAGS) $(CLICKHOUSE_CPPFLAGS)
sinks_clickhouse_libclickhouse_la_LIBADD = $(LIBNATIVE) $(LIBWEB) $(LZ4_LIBS) $(ZSTD_LIBS)
sinks_clickhouse_libclickhouse_la_SOURCES = \
	sinks/clickhouse/batch.c \
	sinks/clickhouse/batch.h \
	sinks/clickhouse/block.c \
	sinks/clickhouse/block.h \
	sinks/clickhouse/catalog.c \
	sinks/clickhouse/catalog.h \
	sinks/clickhouse/directory.c \
	sinks/clickhouse/directory.h \
	sinks/clickhouse/draft.c \
	sinks/clickhouse/draft.h \
	sinks/clickhouse/failure.c \
	sinks/clickhouse/failure.h \
	sinks/clickhouse/http/address.c \
	sinks/clickhouse/http/address.h \
	sinks/clickhouse/http/body.c \
	sinks/clickhouse/http/body.h \
	sinks/clickhouse/http/http.c \
	sinks/clickhouse/http/http.h \
	sinks/clickhouse/index.c \
	sinks/clickhouse/index.h \
	sinks/clickhouse/insert.c \
	sinks/clickhouse/insert.h \
	sinks/clickhouse/options.c \
	sinks/clickhouse/options.h \
	sinks/clickhouse/probe.c \
	sinks/clickhouse/probe.h \
	sinks/clickhouse/route.c \
	sinks/clickhouse/route.h \
	sinks/clickhouse/rows.c \
	sinks/clickhouse/rows.h \
	sinks/clickhouse/send.c \
	sinks/clickhouse/server.c \
	sinks/clickhouse/server.h \
	sinks/clickhouse/settings.c \
	sinks/clickhouse/settings.h \
	sinks/clickhouse/sink.h \
	sinks/clickhouse/tables.c \
	sinks/clickhouse/tables.h \
	sinks/clickhouse/tally.c \
	sinks/clickhouse/tally.h \
	sinks/clickhouse/text/block.c \
	sinks/clickhouse/text/block.h \
	sinks/clickhouse/text/dialect.c \
	sinks/clickhouse/text/dialect.h \
	sinks/clickhouse/text/lines.c \
	sinks/clickhouse/text/objects.c \
	sinks/clickhouse/text/text.h \
	sinks/clickhouse/verify.c

include sinks/clickhouse/cluster/Makefile.inc
include sinks/clickhouse/debezium/Makefile.inc
include sinks/clickhouse/evolve/Makefile.inc
include sinks/clickhouse/guarantee/Makefile.inc
include sinks/clickhouse/inspect/Makefile.inc
include sinks/clickhouse/state/Makefile.inc

plugin_LTLIBRARIES += sinks/sink-clickhouse.la
sinks_sink_clickhouse_la_SOURCES = sinks/clickhouse/plugin.c
sinks_sink_clickhouse_la_CPPFLAGS = $(AM_CPPFLAGS) $(CLICKHOUSE_CPPFLAGS)
sinks_sink_clickhouse_la_LDFLAGS = $(LINK_AS_PLUGIN)
sinks_sink_clickhouse_la_LIBADD = sinks/clickhouse/libclickhouse.la $(LIBMILLRACE)
