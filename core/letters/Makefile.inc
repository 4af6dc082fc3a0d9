# Reading dead letters, and replaying them.

noinst_LTLIBRARIES += core/libletters.la
core_libletters_la_SOURCES = \
	core/commands/dead_letters.c \
	core/commands/letter_list.c \
	core/commands/letter_list.h \
	core/letters/envelope.c \
	core/letters/envelope.h \
	core/letters/mailbox.c \
	core/letters/mailbox.h \
	core/letters/replay.c \
	core/letters/replay.h \
	core/letters/shortlist.c \
	core/letters/shortlist.h
core_libletters_la_CPPFLAGS = $(CORE_CPPFLAGS) $(JANSSON_CFLAGS)
core_libletters_la_LIBADD = $(JANSSON_LIBS)
