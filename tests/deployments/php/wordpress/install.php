<?php

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- WordPress is told what to do by constants.

define('WP_INSTALLING', true);
require __DIR__ . '/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Shop', 'admin', 'admin@example.com', false);
update_option('permalink_structure', '/%postname%/');
flush_rewrite_rules(false);
$failure = activate_plugin('nfe/nfe.php');
exit($failure ? print $failure->get_error_message() : 0);
