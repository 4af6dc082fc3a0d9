# The program itself, and ./millrace, which runs it from the build tree.

core_libcommands_la_SOURCES += \
	core/commands/check.c \
	core/commands/command.c \
	core/commands/command.h \
	core/commands/ddl.c \
	core/commands/flags.c \
	core/commands/flags.h \
	core/commands/import.c \
	core/commands/offsets.c \
	core/commands/plugins.c \
	core/commands/preview.c \
	core/commands/progress.c \
	core/commands/progress.h \
	core/commands/run.c \
	core/commands/screen.c \
	core/commands/screen.h \
	core/commands/signals.c \
	core/commands/signals.h \
	core/commands/status.c \
	core/commands/supervise.c \
	core/commands/supervise.h

bin_PROGRAMS += core/millrace
core_millrace_SOURCES = core/commands/main.c core/commands/sdk.c
core_millrace_CPPFLAGS = $(CORE_CPPFLAGS) -DEXAMPLES_DIRECTORY='"$(examplesdir)"' \
	-DTEST_PLUGIN_PROGRAM='"$(pkglibexecdir)/test-plugin"'
$(core_millrace_OBJECTS): Makefile
core_millrace_LDADD = core/libletters.la \
	core/libcommands.la core/libconfiguration.la core/libpipeline.la \
	core/liblog.la $(LIBMILLRACE)

noinst_SCRIPTS = millrace
CLEANFILES += millrace
EXTRA_DIST += core/commands/uninstalled.in
millrace: core/commands/uninstalled.in Makefile
	$(AM_V_GEN)sed -e 's|[@]build[@]|$(abs_builddir)|' -e 's|[@]objdir[@]|$(OBJDIR)|' \
		$(srcdir)/core/commands/uninstalled.in >$@.new && chmod +x $@.new && mv $@.new $@

# Under /usr/local, libtool counts on the system to find libmillrace, but leaves its cache stale.
install-exec-hook:
	-case "$(DESTDIR):$(libdir)" in :/usr/*) PATH="$$PATH:/sbin" ldconfig ;; esac

# Plugins are linked again as they are installed, against the installed library. The variable keeps
# automake from taking this for a replacement of its own rule.
INSTALL_PLUGINS = install-pluginLTLIBRARIES
$(INSTALL_PLUGINS): install-libLTLIBRARIES
