'use strict';

// Node 20 has no node:sqlite, so only `make test-newest` runs this folder.

require('../library-suite.js').testLibrary('sqlite', 'node:sqlite');
