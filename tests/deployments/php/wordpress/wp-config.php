<?php

// phpcs:disable PSR1.Files.SideEffects -- WordPress's configuration both defines and loads.

$at = parse_url(getenv('DATABASE_URL'));
define('DB_HOST', "$at[host]:$at[port]");
define('DB_NAME', ltrim($at['path'], '/'));
define('DB_USER', $at['user']);
define('DB_PASSWORD', $at['pass']);
define('DB_CHARSET', 'utf8mb4');
$table_prefix = 'wp_';

define('NFE_SECRET', getenv('WEBHOOK_SECRET'));
define('NFE_ENVIRONMENT', getenv('NFE_ENVIRONMENT'));
define('NFE_STORE', getenv('DATABASE_URL'));

define('WP_SITEURL', 'http://127.0.0.1:' . getenv('PORT'));
define('WP_HOME', WP_SITEURL);
define('WP_CONTENT_DIR', __DIR__ . '/wp-content');
define('DISABLE_WP_CRON', true);

// WP_HTTP_BLOCK_EXTERNAL would still let it call its own address. These stop every request and mail.
foreach (['pre_http_request' => fn () => new WP_Error('offline'), 'pre_wp_mail' => fn () => false] as $hook => $stop) {
    $GLOBALS['wp_filter'][$hook][10][] = ['function' => $stop, 'accepted_args' => 0];
}

require ABSPATH . 'wp-settings.php';
