# Tests, in a fragment for each part of the tree that they cover.

include tests/bench/Makefile.inc
include tests/lab/Makefile.inc
include tests/simulation/Makefile.inc
include tests/unit/delivery/Makefile.inc
include tests/unit/sdk/Makefile.inc
include tests/unit/program/Makefile.inc
include tests/unit/registry/Makefile.inc
if WITH_CLICKHOUSE
include tests/unit/clickhouse/Makefile.inc
include tests/unit/values/Makefile.inc
endif
if WITH_AVRO
if WITH_FILE_SOURCE
include tests/unit/avro/Makefile.inc
endif
endif
if WITH_PROTOBUF
include tests/unit/protobuf/Makefile.inc
endif
include tests/unit/transforms/Makefile.inc

# Named here, and not beside their tests, so that a release has them whichever plugins are built.
EXTRA_DIST += tests/fuzz/avro-schema.dict tests/fuzz/corpus
