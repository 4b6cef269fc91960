// Compiled by tsc, never run: the types also resolve for CommonJS.

import fiscalhook = require('fiscalhook');

new fiscalhook.RetrySchedule('emissornfe').delayAfter(1) satisfies number | null;
