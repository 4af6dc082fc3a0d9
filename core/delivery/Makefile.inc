# The delivery protocol, which has no I/O.

noinst_LTLIBRARIES += core/libdelivery.la
core_libdelivery_la_SOURCES = \
	core/delivery/backoff.h \
	core/delivery/batch.h \
	core/delivery/checksum.h \
	core/delivery/holding.c \
	core/delivery/holding.h \
	core/delivery/ledger.c \
	core/delivery/ledger.h \
	core/delivery/mark.c \
	core/delivery/mark.h \
	core/delivery/offsets_ledger.c \
	core/delivery/offsets_ledger.h \
	core/delivery/protocol.c \
	core/delivery/protocol.h \
	core/delivery/recording.c \
	core/delivery/recovery.c \
	core/delivery/sealing.c \
	core/delivery/state_ledger.c \
	core/delivery/state_ledger.h \
	core/delivery/steps.h
core_libdelivery_la_CPPFLAGS = $(CORE_CPPFLAGS)
