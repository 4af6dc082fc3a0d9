# One non-recursive make. Each directory describes itself in a Makefile.inc.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/plugins/include -D_GNU_SOURCE
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS)

LINK_AS_PLUGIN = -module -avoid-version -shared

# For the unit tests, which include what they test by its path from the top.
FLAGS_FOR_TESTS = $(AM_CPPFLAGS) -I$(srcdir) $(CMOCKA_CFLAGS)
LIBS_FOR_TESTS = $(LIBMILLRACE) $(CMOCKA_LIBS)
LINK_AS_FUZZER = -fsanitize=fuzzer

bin_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
pkginclude_HEADERS =
plugin_LTLIBRARIES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md autogen.sh

TESTS = $(check_PROGRAMS)

include plugins/lib/Makefile.inc
include plugins/examples/Makefile.inc
include core/Makefile.inc
include core/letters/Makefile.inc
if WITH_WEB
include web/Makefile.inc
endif
include sources/Makefile.inc
include converters/Makefile.inc
include transforms/Makefile.inc
include sinks/Makefile.inc
include monitoring/Makefile.inc
include man/Makefile.inc
include docs/Makefile.inc
include completion/Makefile.inc
include packaging/Makefile.inc
include tests/Makefile.inc
