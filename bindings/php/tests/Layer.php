<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Closure;
use Doctrine\DBAL\DriverManager;
use Fiscalhook\Event;
use Illuminate\Database\Capsule\Manager;
use Illuminate\Support\Facades\DB;
use PDO;

/** One way to reach a database, with the manual's snippet that writes an invoice through it. */
final class Layer
{
    private const ALL = ['sqlite', 'pgsql', 'mysql'];

    public const DRIVERS = [
        'PDO once' => self::ALL,
        'PDO firstTime' => self::ALL,
        'mysqli once' => ['mysql'],
        'mysqli firstTime' => ['mysql'],
        'Laravel' => self::ALL,
        'Doctrine' => self::ALL,
        'Doctrine mysqli' => ['mysql'],
        'statement' => ['sqlite'],
    ];

    public readonly object $connection;
    private readonly string $code;

    /** `$database` is a SQLite file, or the name of a database on the driver's test server. */
    public function __construct(string $name, string $driver, string $database)
    {
        $own = Manual::snippet('firstTime($pdo');
        // Only the handler's body.
        $once = implode("\n", array_slice(explode("\n", Manual::snippet('once($pdo')), 1, -2));
        [$this->connection, $this->code] = match ($name) {
            'PDO once' => [self::pdo($driver, $database), $once],
            'PDO firstTime' => [self::pdo($driver, $database), $own],
            'mysqli once' => [self::mysqli($database), $once],
            'mysqli firstTime' => [self::mysqli($database), str_replace('beginT', 'begin_t', $own)],
            'Laravel' => [self::laravel($driver, $database), Manual::snippet('DB::transaction')],
            'Doctrine' => [self::doctrine("pdo_$driver", $driver, $database), Manual::snippet('transactional')],
            'Doctrine mysqli' => [self::doctrine('mysqli', $driver, $database), Manual::snippet('transactional')],
            'statement' => [self::sqlite3($database), Manual::snippet('firstTimeStatement')],
        };
    }

    /** Runs the snippet. The closures are called inside its transaction, on either side of its write. */
    public function handle(Event $event, ?Closure $before = null, ?Closure $after = null): void
    {
        $GLOBALS['aroundWrite'] = [$before ?? fn () => null, $after ?? fn () => null];
        $around = '$GLOBALS["aroundWrite"][0](); $0 $GLOBALS["aroundWrite"][1]();';
        $code = preg_replace('/^.*invoices.*$/m', $around, $this->code);
        try {
            Manual::run($code, ...array_fill_keys(['pdo', 'connection', 'sqlite'], $this->connection), event: $event);
        } finally {
            unset($GLOBALS['aroundWrite']);
        }
    }

    public static function pdo(string $driver, ?string $database = null): PDO
    {
        if ($driver === 'sqlite') {
            return new PDO('sqlite:' . ($database ?? ':memory:'));
        }
        $at = self::server($driver, $database);
        return new PDO("$driver:host=$at[host];port=$at[port];dbname=$at[database]", $at['username'], $at['password']);
    }

    public static function mysqli(?string $database = null): \mysqli
    {
        $at = self::server('mysql', $database);
        return new \mysqli($at['host'], $at['username'], $at['password'], $at['database'], $at['port']);
    }

    private static function laravel(string $driver, string $database): object
    {
        $manager = new Manager();
        $manager->addConnection(['driver' => $driver, 'database' => $database] + self::server($driver));
        DB::swap($manager->getDatabaseManager());
        return $manager->getConnection();
    }

    private static function doctrine(string $through, string $driver, string $database): object
    {
        $at = self::server($driver) + ['username' => null];
        $names = ['driver' => $through, 'user' => $at['username'], 'dbname' => $database, 'path' => $database];
        return DriverManager::getConnection($names + $at);
    }

    private static function sqlite3(string $file): \SQLite3
    {
        $sqlite = new \SQLite3($file);
        $sqlite->busyTimeout(60_000);
        return $sqlite;
    }

    private static function server(string $driver, ?string $database = null): array
    {
        if ($driver === 'sqlite') {
            return [];
        }
        $url = parse_url(getenv($driver === 'pgsql' ? 'FISCALHOOK_TEST_POSTGRES' : 'FISCALHOOK_TEST_MYSQL'));
        $database ??= ltrim($url['path'], '/');
        return ['username' => $url['user'], 'password' => $url['pass'], 'database' => $database]
            + ['host' => $url['host'], 'port' => $url['port']];
    }
}
