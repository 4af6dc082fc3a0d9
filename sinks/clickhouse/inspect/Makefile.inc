# What `check --online`, `preview` and `ddl` ask of the sink.

sinks_clickhouse_libclickhouse_la_SOURCES += \
	sinks/clickhouse/inspect/checkup.c \
	sinks/clickhouse/inspect/columns.c \
	sinks/clickhouse/inspect/design.c \
	sinks/clickhouse/inspect/design.h \
	sinks/clickhouse/inspect/engine.c \
	sinks/clickhouse/inspect/inspect.h \
	sinks/clickhouse/inspect/preview.c \
	sinks/clickhouse/inspect/sketch.c \
	sinks/clickhouse/inspect/sketch.h \
	sinks/clickhouse/inspect/spelling.c \
	sinks/clickhouse/inspect/spelling.h \
	sinks/clickhouse/inspect/types.c
