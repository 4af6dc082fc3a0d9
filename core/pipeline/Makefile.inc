# The pipeline, which carries out the delivery protocol.

noinst_LTLIBRARIES += core/libpipeline.la
core_libpipeline_la_SOURCES = \
	core/pipeline/aliases.c \
	core/pipeline/aliases.h \
	core/pipeline/bisect.c \
	core/pipeline/bisect.h \
	core/pipeline/budget.c \
	core/pipeline/budget.h \
	core/pipeline/chain.c \
	core/pipeline/chain.h \
	core/pipeline/copy.h \
	core/pipeline/courier.c \
	core/pipeline/courier.h \
	core/pipeline/dispatch.c \
	core/pipeline/dispatch.h \
	core/pipeline/doubt.c \
	core/pipeline/doubt.h \
	core/pipeline/finish_line.c \
	core/pipeline/finish_line.h \
	core/pipeline/gate.c \
	core/pipeline/gate.h \
	core/pipeline/goal.c \
	core/pipeline/goal.h \
	core/pipeline/guarantee.c \
	core/pipeline/guarantee.h \
	core/pipeline/health.c \
	core/pipeline/health.h \
	core/pipeline/heap.c \
	core/pipeline/heap.h \
	core/pipeline/instance.c \
	core/pipeline/instance.h \
	core/pipeline/intake.c \
	core/pipeline/intake.h \
	core/pipeline/keeper.c \
	core/pipeline/keeper.h \
	core/pipeline/lag.c \
	core/pipeline/lag.h \
	core/pipeline/letter.c \
	core/pipeline/letter.h \
	core/pipeline/load.c \
	core/pipeline/load.h \
	core/pipeline/meter.c \
	core/pipeline/meter.h \
	core/pipeline/names.c \
	core/pipeline/names.h \
	core/pipeline/partitions.c \
	core/pipeline/partitions.h \
	core/pipeline/pipeline.c \
	core/pipeline/pipeline.h \
	core/pipeline/ports.c \
	core/pipeline/ports.h \
	core/pipeline/random.h \
	core/pipeline/rebuild.c \
	core/pipeline/rebuild.h \
	core/pipeline/refusal.c \
	core/pipeline/refusal.h \
	core/pipeline/shared.h \
	core/pipeline/tally.c \
	core/pipeline/tally.h \
	core/pipeline/thread.h \
	core/pipeline/verdicts.c \
	core/pipeline/verdicts.h \
	core/pipeline/worker.c \
	core/pipeline/worker.h
core_libpipeline_la_CPPFLAGS = $(CORE_CPPFLAGS)
core_libpipeline_la_LIBADD = core/libdelivery.la
