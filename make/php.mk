# The PHP extension and the library over it. The extension is loaded with -d, so that no php.ini is touched.

PHP_LIBRARY := $(ARTIFACTS)/libfiscalhook_php.$(if $(filter Darwin,$(shell uname)),dylib,so)
PHP := php -d extension=$(CURDIR)/dist/fiscalhook.so
PHP_ALONE := php -n -d extension=$(CURDIR)/dist/fiscalhook.so

# Valgrind sees each of PHP's allocations only with PHP's own allocator off. A crash needs it on:
# it enforces the memory limit and frees PHP's values, so that what is left was leaked by Rust.
VALGRIND_CRASH := ZEND_DONT_UNLOAD_MODULES=1 valgrind --quiet --error-exitcode=99 --num-callers=50 --leak-check=full \
	--show-leak-kinds=definite --errors-for-leak-kinds=definite --suppressions=bindings/php/tests/valgrind.supp
VALGRIND := USE_ZEND_ALLOC=0 $(VALGRIND_CRASH)

.PHONY: dist-php install-php test-php valgrind-php lint-php example-php

# A running PHP has the old file mapped, so the new one is renamed over it, never written into it.
dist-php:
	cargo build --locked --profile $(PROFILE) --package fiscalhook-php
	@mkdir -p dist/php
	cp -R bindings/php/lib/. dist/php
	@cmp -s $(PHP_LIBRARY) dist/fiscalhook.so || { \
		cp $(PHP_LIBRARY) dist/.fiscalhook.so.$$$$ && mv -f dist/.fiscalhook.so.$$$$ dist/fiscalhook.so; }

install-php: build-packages dist-php
	@scripts/install-php-extension dist/fiscalhook.so

test-php: dist-php
	scripts/with-servers $(PHP) "$$(command -v phpunit)" --configuration bindings/php/phpunit.xml
	$(PHP) "$$(command -v phpunit)" --do-not-cache-result --bootstrap dist/php/autoload.php examples/php/tests
	$(VALGRIND) $(PHP_ALONE) bindings/php/tests/scripts/tour.php
	for crash in memory callback destructor; do \
		status=0; $(VALGRIND_CRASH) $(PHP_ALONE) bindings/php/tests/scripts/crash.php $$crash >/dev/null || status=$$?; \
		[ $$status = 255 ] || exit 1; done

# The whole suite, which takes minutes.
valgrind-php: dist-php
	scripts/with-servers env $(VALGRIND) $(PHP) -d pcre.jit=0 "$$(command -v phpunit)" --configuration bindings/php/phpunit.xml

# Debian has the PSR-15 interfaces only in an extension that conflicts with Laravel's packages.
# So it is unpacked here, and one test loads it.
build/php-psr/psr.so:
	rm -rf $(@D) && mkdir -p $(@D)
	cd $(@D) && apt-get download "php$$(php -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')-psr"
	cd $(@D) && dpkg -x ./*.deb package && cp package/usr/lib/php/*/psr.so .

# Installing WordPress would bring in Apache, so it is unpacked too. Debian's own configuration reads /etc.
build/wordpress/index.php:
	rm -rf $(@D) $(@D)-package && mkdir -p $(@D)-package
	cd $(@D)-package && apt-get download wordpress && dpkg -x ./*.deb .
	rm $(@D)-package/usr/share/wordpress/wp-config.php
	mv $(@D)-package/usr/share/wordpress $(@D) && rm -rf $(@D)-package

test-across: build/wordpress/index.php

lint-php:
	find $(wildcard bindings examples tests) -name '*.php' -not -path '*/vendor/*' -print0 \
		| xargs -0 -n 1 php -n -l | sed '/^No syntax errors/d'
	phpcs

example-php: dist-php
	@mkdir -p build/examples/php/vendor
	cp -R examples/php/. build/examples/php
	cp -R dist/php/. build/examples/php/vendor
