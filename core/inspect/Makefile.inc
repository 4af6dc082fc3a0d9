# The commands that look at a pipeline without running it: check --online, preview and ddl.

core_libcommands_la_SOURCES += \
	core/inspect/advice.c \
	core/inspect/advice.h \
	core/inspect/findings.c \
	core/inspect/findings.h \
	core/inspect/inspection.c \
	core/inspect/inspection.h \
	core/inspect/online.c \
	core/inspect/online.h \
	core/inspect/repair.c \
	core/inspect/repair.h \
	core/inspect/request.c \
	core/inspect/request.h \
	core/inspect/sample.c \
	core/inspect/sample.h \
	core/inspect/skeleton.c \
	core/inspect/skeleton.h \
	core/inspect/topics.c \
	core/inspect/trial.c \
	core/inspect/trial.h
