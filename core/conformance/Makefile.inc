# The conformance kit, which `millrace test-plugin` runs.

pkglibexec_PROGRAMS = core/conformance/test-plugin
core_conformance_test_plugin_SOURCES = \
	core/conformance/allocations.c \
	core/conformance/allocations.h \
	core/conformance/checks.h \
	core/conformance/course.c \
	core/conformance/course.h \
	core/conformance/events.c \
	core/conformance/fingerprint.c \
	core/conformance/fingerprint.h \
	core/conformance/invention.c \
	core/conformance/invention.h \
	core/conformance/lives.c \
	core/conformance/main.c \
	core/conformance/options.c \
	core/conformance/records.c \
	core/conformance/shipping.c \
	core/conformance/shipping.h \
	core/conformance/specimen.c \
	core/conformance/specimen.h \
	core/conformance/subject.c \
	core/conformance/subject.h \
	core/conformance/watch.c \
	core/conformance/watch.h
core_conformance_test_plugin_CPPFLAGS = $(CORE_CPPFLAGS)
core_conformance_test_plugin_LDFLAGS = -export-dynamic
core_conformance_test_plugin_LDADD = core/libloader.la $(LIBMILLRACE)
