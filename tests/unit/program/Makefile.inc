# Unit tests of the program's outer parts, and the plugins that they load.

PROGRAM_TEST_FLAGS = $(FLAGS_FOR_TESTS) -I$(srcdir)/core -DBUILD_DIRECTORY='"$(abs_builddir)"'
PROGRAM_TEST_SUPPORT = tests/unit/program/support.h

# Libtool makes a shared object only of what has somewhere to be installed.
LINK_AS_TEST_PLUGIN = $(LINK_AS_PLUGIN) -rpath /nonexistent

check_LTLIBRARIES += tests/plugins/transform-mask.la
tests_plugins_transform_mask_la_SOURCES = tests/plugins/mask.c
tests_plugins_transform_mask_la_LDFLAGS = $(LINK_AS_TEST_PLUGIN)
tests_plugins_transform_mask_la_LIBADD = $(LIBMILLRACE)

# The same, under a name of the wrong kind.
check_LTLIBRARIES += tests/plugins/converter-mask.la
tests_plugins_converter_mask_la_SOURCES = tests/plugins/mask.c
tests_plugins_converter_mask_la_LDFLAGS = $(LINK_AS_TEST_PLUGIN)
tests_plugins_converter_mask_la_LIBADD = $(LIBMILLRACE)

check_LTLIBRARIES += tests/plugins/transform-future.la
tests_plugins_transform_future_la_SOURCES = tests/plugins/future.c
tests_plugins_transform_future_la_LDFLAGS = $(LINK_AS_TEST_PLUGIN)

check_LTLIBRARIES += tests/plugins/transform-needy.la
tests_plugins_transform_needy_la_SOURCES = tests/plugins/needy.c
tests_plugins_transform_needy_la_LDFLAGS = $(LINK_AS_TEST_PLUGIN)

check_LTLIBRARIES += tests/plugins/transform-stranger.la
tests_plugins_transform_stranger_la_SOURCES = tests/plugins/stranger.c
tests_plugins_transform_stranger_la_LDFLAGS = $(LINK_AS_TEST_PLUGIN)

if WITH_FILE_SOURCE
check_PROGRAMS += tests/unit/program/test-config
endif
tests_unit_program_test_config_SOURCES = \
	tests/unit/program/test-config.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_config_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_config_LDADD = core/libconfiguration.la core/liblog.la $(LIBS_FOR_TESTS)

if WITH_EVERY_PLUGIN
check_PROGRAMS += tests/unit/program/test-connect
endif
tests_unit_program_test_connect_SOURCES = \
	tests/unit/program/test-connect.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_connect_CPPFLAGS = \
	$(PROGRAM_TEST_FLAGS) -DSOURCE_DIRECTORY='"$(abs_srcdir)"'
tests_unit_program_test_connect_LDADD = core/libconfiguration.la core/liblog.la $(LIBS_FOR_TESTS)

if WITH_FILE_SOURCE
check_PROGRAMS += tests/unit/program/test-file-source
endif
tests_unit_program_test_file_source_SOURCES = \
	tests/unit/program/test-file-source.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_file_source_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_file_source_LDADD = $(LIBFILE_INPUT) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/program/test-loader
tests_unit_program_test_loader_SOURCES = \
	tests/unit/program/test-loader.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_loader_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_loader_LDADD = core/libloader.la $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/program/test-log
tests_unit_program_test_log_SOURCES = \
	tests/unit/program/test-log.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_log_CPPFLAGS = $(PROGRAM_TEST_FLAGS) $(JANSSON_CFLAGS)
tests_unit_program_test_log_LDADD = core/liblog.la $(JANSSON_LIBS) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/program/test-metric
tests_unit_program_test_metric_SOURCES = \
	tests/unit/program/test-metric.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_metric_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_metric_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/program/test-option
tests_unit_program_test_option_SOURCES = \
	tests/unit/program/test-option.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_option_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_option_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/program/test-guard
tests_unit_program_test_guard_SOURCES = \
	tests/unit/program/test-guard.c core/rest/guard.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_guard_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_guard_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/program/test-repeats
tests_unit_program_test_repeats_SOURCES = \
	tests/unit/program/test-repeats.c $(PROGRAM_TEST_SUPPORT)
tests_unit_program_test_repeats_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_repeats_LDADD = core/liblog.la $(LIBS_FOR_TESTS)

# The integration tests compile it.
EXTRA_DIST += tests/plugins/stall.c

if FUZZERS
noinst_PROGRAMS += tests/fuzz/fuzz-config
tests_fuzz_fuzz_config_SOURCES = tests/fuzz/fuzz-config.c
tests_fuzz_fuzz_config_CPPFLAGS = $(CORE_CPPFLAGS)
tests_fuzz_fuzz_config_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_config_LDADD = core/libconfiguration.la core/liblog.la $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-connect
tests_fuzz_fuzz_connect_SOURCES = tests/fuzz/fuzz-connect.c
tests_fuzz_fuzz_connect_CPPFLAGS = $(CORE_CPPFLAGS)
tests_fuzz_fuzz_connect_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_connect_LDADD = core/libconfiguration.la core/liblog.la $(LIBMILLRACE)
endif

check_PROGRAMS += tests/unit/program/test-cgroup
tests_unit_program_test_cgroup_SOURCES = tests/unit/program/test-cgroup.c
tests_unit_program_test_cgroup_CPPFLAGS = $(PROGRAM_TEST_FLAGS)
tests_unit_program_test_cgroup_LDADD = core/libconfiguration.la $(LIBS_FOR_TESTS)
