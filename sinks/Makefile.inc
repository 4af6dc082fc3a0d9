if WITH_CLICKHOUSE
include sinks/clickhouse/Makefile.inc
endif
include sinks/file/Makefile.inc
