AC_PREREQ([2.69])
AC_INIT([millrace], [0.1.0])

# Autoconf removes a core dump called "core" after every check, and complains of our directory.
rm() {
  for millrace_word; do
    shift
    test "x$millrace_word" = xcore || set -- "$[@]" "$millrace_word"
  done
  command rm "$[@]"
}

AC_CONFIG_SRCDIR([plugins/include/millrace/plugin.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects dist-xz no-dist-gzip tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT([disable-static dlopen])
LT_LIB_DLLOAD
AC_SUBST([OBJDIR], [$objdir])
PKG_PROG_PKG_CONFIG

# Named for the ABI's major version, so that two of them can be installed side by side.
AC_SUBST([plugindir], ['${libdir}/millrace/1'])

MILLRACE_WARNINGS([-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
                   -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wcast-qual
                   -Wimplicit-fallthrough -Wno-format-truncation])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([fuzzers],
  [AS_HELP_STRING([--enable-fuzzers],
     [build the libFuzzer targets; needs clang, and -fsanitize=fuzzer-no-link in CFLAGS])])
AM_CONDITIONAL([FUZZERS], [test "x$enable_fuzzers" = xyes])

AC_ARG_WITH([systemdsystemunitdir],
  [AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
     [where the systemd units go, or "no" @<:@PREFIX/lib/systemd/system@:>@])],
  [], [with_systemdsystemunitdir=yes])
AS_IF([test "x$with_systemdsystemunitdir" = xyes],
      [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])
AM_CONDITIONAL([SYSTEMD], [test "x$with_systemdsystemunitdir" != xno])

# The program and libmillrace.
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([LIBCONFIG], [libconfig >= 1.5])
PKG_CHECK_MODULES([MICROHTTPD], [libmicrohttpd])
PKG_CHECK_MODULES([PCRE2], [libpcre2-8])
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8])
AC_CHECK_LIB([ltdl], [lt_dlopenadvise], [AC_SUBST([LTDL_LIBS], [-lltdl])],
             [AC_MSG_ERROR([libltdl is missing; install libltdl-dev or libtool-ltdl-devel])])

# The optional plugins. The others need nothing but libmillrace.
MILLRACE_PLUGIN([kafka], [the kafka source], [
  MILLRACE_NEEDS([RDKAFKA], [rdkafka >= 2.0.2])
  MILLRACE_NEEDS([KAFKA_CODEC], [liblz4 libzstd zlib])
  MILLRACE_NEEDS_CURL])
MILLRACE_PLUGIN([clickhouse], [the clickhouse sink], [
  MILLRACE_NEEDS([LZ4], [liblz4])
  MILLRACE_NEEDS([ZSTD], [libzstd])
  MILLRACE_NEEDS_CURL])
MILLRACE_PLUGIN([avro], [the avro converter], [MILLRACE_NEEDS_CURL])
MILLRACE_PLUGIN([protobuf], [the protobuf converter], [MILLRACE_NEEDS_CURL])
MILLRACE_PLUGIN([json-schema], [the json-schema converter], [MILLRACE_NEEDS_CURL])
MILLRACE_PLUGIN([file-source], [the file source], [
  MILLRACE_NEEDS([AVRO], [avro-c >= 1.9])
  MILLRACE_NEEDS([CODEC], [liblzma libzstd snappy zlib])
  AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [AC_SUBST([BZIP2_LIBS], [-lbz2])],
               [MILLRACE_LACKS([libbz2])])])

AM_CONDITIONAL([WITH_REGISTRY],
  [test "$enable_avro" = yes || test "$enable_protobuf" = yes || test "$enable_json_schema" = yes])
AM_CONDITIONAL([WITH_WEB], [test "x$millrace_uses_curl" = xyes])
AM_CONDITIONAL([WITH_EVERY_PLUGIN], [test "x$millrace_left_out" = x])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [:],
                  [AC_MSG_WARN([cmocka is missing; only "make check" needs it])])

AC_CONFIG_FILES([Makefile millrace.pc:plugins/millrace.pc.in])
AC_OUTPUT
AC_MSG_NOTICE([plugins left out:${millrace_left_out:- none}])
