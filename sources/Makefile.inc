if WITH_FILE_SOURCE
include sources/file/Makefile.inc
endif
if WITH_KAFKA
include sources/kafka/Makefile.inc
endif
