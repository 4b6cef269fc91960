<?php

// The PHP example, with an empty route beside its own.

declare(strict_types=1);

if ($_SERVER['REQUEST_URI'] === '/empty') {
    echo '{}';
} else {
    require getcwd() . '/public/index.php';
}
