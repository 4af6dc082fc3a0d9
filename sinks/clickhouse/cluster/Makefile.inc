# Tables that are on more than one server.

sinks_clickhouse_libclickhouse_la_SOURCES += \
	sinks/clickhouse/cluster/ddl.c \
	sinks/clickhouse/cluster/ddl.h \
	sinks/clickhouse/cluster/place.c \
	sinks/clickhouse/cluster/place.h
