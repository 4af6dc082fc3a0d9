# The programs behind scripts/bench and scripts/demo. Only `make bench-programs` builds them.

EXTRA_PROGRAMS = tests/bench/produce tests/bench/floor
CLEANFILES += $(EXTRA_PROGRAMS)
EXTRA_DIST += tests/bench/event.avsc tests/bench/event.proto tests/bench/instructions.json
bench_scripts = \
	tests/bench/__init__.py tests/bench/__main__.py tests/bench/bounds.py tests/bench/chart.py \
	tests/bench/connector.py tests/bench/contender.py tests/bench/demo.py tests/bench/dump.py \
	tests/bench/engine.py tests/bench/floor.py tests/bench/instructions.py \
	tests/bench/latency.py tests/bench/machine.py tests/bench/measure.py \
	tests/bench/pipeline.py tests/bench/ratio.py tests/bench/report.py tests/bench/results.py \
	tests/bench/schedule.py tests/bench/shapes.py tests/bench/tables.py tests/bench/targets.py \
	tests/bench/trials.py tests/bench/workload.py

.PHONY: bench-programs
bench-programs: $(EXTRA_PROGRAMS)

tests_bench_produce_SOURCES = \
	tests/bench/avro.c \
	tests/bench/client.c tests/bench/client.h \
	tests/bench/event.c tests/bench/event.h \
	tests/bench/message.c tests/bench/message.h \
	tests/bench/produce.c \
	tests/bench/protobuf.c \
	tests/bench/random.h \
	tests/bench/shapes.c
tests_bench_produce_CPPFLAGS = $(AM_CPPFLAGS) $(RDKAFKA_CFLAGS) $(XXHASH_CFLAGS)
tests_bench_produce_LDADD = $(RDKAFKA_LIBS) $(XXHASH_LIBS)

tests_bench_floor_SOURCES = tests/bench/client.c tests/bench/client.h tests/bench/floor.c
tests_bench_floor_CPPFLAGS = $(AM_CPPFLAGS) $(RDKAFKA_CFLAGS)
tests_bench_floor_LDADD = $(RDKAFKA_LIBS)
