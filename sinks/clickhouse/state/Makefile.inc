# The Java connector's state table, a part of the clickhouse sink's library.

sinks_clickhouse_libclickhouse_la_SOURCES += \
	sinks/clickhouse/state/state.c \
	sinks/clickhouse/state/state.h \
	sinks/clickhouse/state/table.c \
	sinks/clickhouse/state/table.h
