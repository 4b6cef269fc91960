dnl For phpize. Cargo does the building: see Makefile.frag.

PHP_ARG_ENABLE([fiscalhook], [whether to enable fiscalhook],
  [AS_HELP_STRING([--enable-fiscalhook], [Enable fiscalhook])], [yes])

if test "$PHP_FISCALHOOK" != "no"; then
  AC_PATH_PROG([CARGO], [cargo], [no])
  if test "$CARGO" = "no"; then
    AC_MSG_ERROR([building fiscalhook needs Rust, and cargo is not on the PATH])
  fi

  FISCALHOOK_PHP=$($PHP_CONFIG --php-binary)
  PHP_MODULES="$PHP_MODULES \$(phplibdir)/fiscalhook.so"
  PHP_SUBST([CARGO])
  PHP_SUBST([PHP_CONFIG])
  PHP_SUBST([FISCALHOOK_PHP])
  PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/Makefile.frag], [$abs_srcdir], [$abs_builddir])
fi
