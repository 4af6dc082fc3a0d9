# MILLRACE_WARNINGS(FLAG...): adds to WARNING_CFLAGS each flag that the compiler knows.
AC_DEFUN([MILLRACE_WARNINGS], [
  for millrace_flag in m4_normalize([$1]); do
    millrace_saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror $millrace_flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
                      [WARNING_CFLAGS="$WARNING_CFLAGS $millrace_flag"])
    CFLAGS=$millrace_saved_CFLAGS
  done
])

# MILLRACE_PLUGIN(SWITCH, DESCRIPTION, CHECKS): offers --disable-SWITCH, runs the CHECKS unless it
# is given, and sets the conditional WITH_SWITCH. What is installed never decides what is built.
AC_DEFUN([MILLRACE_PLUGIN], [
  m4_pushdef([millrace_choice], [enable_]m4_translit([$1], [-], [_]))
  AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [leave out $2])], [], [millrace_choice=yes])
  millrace_switch=$1
  millrace_plugin='$2'
  AS_CASE([$millrace_choice],
          [yes], [$3],
          [no], [millrace_left_out="$millrace_left_out $1"],
          [AC_MSG_ERROR([--enable-$1 takes yes or no])])
  AM_CONDITIONAL([WITH_]m4_translit([$1], [a-z-], [A-Z_]), [test "$millrace_choice" = yes])
  m4_popdef([millrace_choice])
])

# MILLRACE_LACKS(WHAT): among a plugin's checks, stops for want of a library.
AC_DEFUN([MILLRACE_LACKS], [
  AC_MSG_ERROR([$millrace_plugin needs $1; install the development files, or give --disable-$millrace_switch])
])

# MILLRACE_NEEDS(PREFIX, MODULES): among a plugin's checks, sets PREFIX_CFLAGS and PREFIX_LIBS.
AC_DEFUN([MILLRACE_NEEDS], [PKG_CHECK_MODULES([$1], [$2], [], [MILLRACE_LACKS([$2])])])

# MILLRACE_NEEDS_CURL: among the checks of a plugin that links web/.
AC_DEFUN([MILLRACE_NEEDS_CURL], [
  MILLRACE_NEEDS([CURL], [libcurl >= 7.80])
  millrace_uses_curl=yes
])
