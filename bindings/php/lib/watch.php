<?php

declare(strict_types=1);

// Both autoloaders run this, so that a script that crashes before it has a Receiver loses no event.
Fiscalhook\Internal\Output::watch();
