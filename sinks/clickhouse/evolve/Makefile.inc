# Columns for new fields.

sinks_clickhouse_libclickhouse_la_SOURCES += \
	sinks/clickhouse/evolve/alter.c \
	sinks/clickhouse/evolve/alter.h \
	sinks/clickhouse/evolve/evolve.c \
	sinks/clickhouse/evolve/guess.c \
	sinks/clickhouse/evolve/guess.h \
	sinks/clickhouse/evolve/reserved.h \
	sinks/clickhouse/evolve/shards.c \
	sinks/clickhouse/evolve/shards.h \
	sinks/clickhouse/evolve/wishes.c \
	sinks/clickhouse/evolve/wishes.h \
	sinks/clickhouse/evolve/write.c
