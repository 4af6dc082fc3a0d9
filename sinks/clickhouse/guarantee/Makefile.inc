# Whether a table stores a retried insert once.

sinks_clickhouse_libclickhouse_la_SOURCES += \
	sinks/clickhouse/guarantee/assess.c \
	sinks/clickhouse/guarantee/assess.h \
	sinks/clickhouse/guarantee/doubt.c \
	sinks/clickhouse/guarantee/doubt.h \
	sinks/clickhouse/guarantee/replicas.c \
	sinks/clickhouse/guarantee/replicas.h \
	sinks/clickhouse/guarantee/sql.c \
	sinks/clickhouse/guarantee/sql.h \
	sinks/clickhouse/guarantee/stability.c \
	sinks/clickhouse/guarantee/stability.h \
	sinks/clickhouse/guarantee/walk.c \
	sinks/clickhouse/guarantee/walk.h \
	sinks/clickhouse/guarantee/window.c \
	sinks/clickhouse/guarantee/window.h
