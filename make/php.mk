# The PHP extension. It is loaded with -d, so that no php.ini is touched.

PHP_LIBRARY := $(ARTIFACTS)/libfiscalhook_php.$(if $(filter Darwin,$(shell uname)),dylib,so)
PHP := php -d extension=$(CURDIR)/dist/fiscalhook.so

.PHONY: dist-php test-php lint-php example-php

# A running PHP has the old file mapped, so the new one is renamed over it, never written into it.
dist-php:
	cargo build --locked --profile $(PROFILE) --package fiscalhook-php
	@mkdir -p dist
	@cmp -s $(PHP_LIBRARY) dist/fiscalhook.so || { \
		cp $(PHP_LIBRARY) dist/.fiscalhook.so.$$$$ && mv -f dist/.fiscalhook.so.$$$$ dist/fiscalhook.so; }

test-php: dist-php
	$(PHP) "$$(command -v phpunit)" --configuration bindings/php/phpunit.xml

lint-php:
	find $(wildcard bindings examples tests) -name '*.php' -not -path '*/vendor/*' -print0 \
		| xargs -0 -n 1 php -n -l | sed '/^No syntax errors/d'
	phpcs

example-php: dist-php
	@mkdir -p build/examples/php
	cp -R examples/php/. build/examples/php
