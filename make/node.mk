.PHONY: addon-node dist-node test-node lint-node example-node

NODE_ADDON := $(shell node --print "path.relative('', require('./bindings/node/lib/addon-path.js'))")
NODE_TARBALL := dist/fiscalhook-$(shell node --print "require('./package.json').version").tgz
NODE_TOOLS := node_modules/.package-lock.json
NODE_SQLITE := node_modules/better-sqlite3/build/Release/better_sqlite3.node
NODE_EXAMPLE := build/examples/express
NODE_DEPLOYMENTS := build/deployments/node

# For build.js, which `npm pack` runs too.
export FISCALHOOK_PROFILE := $(PROFILE)

# Cargo decides what is out of date. The file is touched only when its bytes change.
$(NODE_ADDON): addon-node
	node bindings/node/build.js

# They move to the root, where the tests of every directory find them.
$(NODE_TOOLS): bindings/node/dev/package-lock.json
	cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund
	rm -rf node_modules && mv $(<D)/node_modules .
	@touch $@

# The one test dependency with native code. It is compiled against this Node's own headers, so that
# nothing but the registry is asked.
$(NODE_SQLITE): $(NODE_TOOLS)
	cd node_modules/better-sqlite3 && CFLAGS="-O0 -w" CXXFLAGS="-O0 -w" npm run --silent build-release -- --silent \
		--nodedir="$$(node --print "path.join(process.execPath, '../..')")"

$(NODE_TARBALL): $(NODE_ADDON) package.json $(wildcard README.md bindings/node/lib/* bindings/node/types/*)
	@mkdir -p dist
	npm pack --ignore-scripts --loglevel warn --pack-destination dist

dist-node: $(NODE_TARBALL)

test-node: $(NODE_ADDON) $(NODE_SQLITE) example-node
	scripts/with-servers node --test --test-reporter spec bindings/node/test/*.test.js
	cd $(NODE_EXAMPLE) && npm test

lint-node: $(NODE_TOOLS)
	node_modules/.bin/eslint --max-warnings 0 .
	node_modules/.bin/tsc --project bindings/node

$(NODE_EXAMPLE)/.ready: $(NODE_TARBALL) $(wildcard examples/express/*.js*)
	rm -rf $(@D)
	mkdir -p $(@D)
	cp $(filter examples/%,$^) $(@D)
	cd $(@D) && npm install --prefer-offline --no-audit --no-fund "$(CURDIR)/$(NODE_TARBALL)"
	@touch $@

example-node: $(NODE_EXAMPLE)/.ready

# The frameworks of tests/deployments, apart from the tools because they are large.
$(NODE_DEPLOYMENTS)/.installed: $(addprefix tests/deployments/node/,package.json package-lock.json)
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

$(NODE_DEPLOYMENTS)/.ready: $(NODE_TARBALL) $(NODE_DEPLOYMENTS)/.installed
	cd $(@D) && npm install --no-save --offline --ignore-scripts --no-audit --no-fund --loglevel error "$(CURDIR)/$<"
	@touch $@

test-across: $(NODE_DEPLOYMENTS)/.ready
