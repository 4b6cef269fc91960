<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Fiscalhook\ConfigException;
use Fiscalhook\Engine;
use Fiscalhook\Event;
use mysqli;
use PDO;
use Throwable;

/**
 * `firstTime` and `once`, on one connection.
 *
 * @internal
 */
final class Seen
{
    private readonly Database $database;

    public function __construct(private readonly PDO|mysqli $connection)
    {
        $this->database = $connection instanceof PDO ? new PdoDatabase($connection) : new MysqliDatabase($connection);
    }

    public function firstTime(Event $event, string $scope, string $per): bool
    {
        return $this->database->throwing(
            fn (): bool => $this->insert($event, $scope, $per, $this->database->inTransaction()),
        );
    }

    public function once(Event $event, string $scope, string $per, callable $work): bool
    {
        return $this->database->throwing(function () use ($event, $scope, $per, $work): bool {
            // Joining it would report the effect as done while its owner could still roll it back.
            if (!$this->database->begin()) {
                throw new ConfigException(
                    'once begins its own transaction, and one is already open: inside it, use firstTime',
                );
            }
            try {
                $isFirst = $this->insert($event, $scope, $per, inTransaction: true);
                if ($isFirst) {
                    $this->database->execute('SAVEPOINT fiscalhook');
                    $work($this->connection);
                    // This fails if the work caught an error that aborted the transaction. COMMIT would not.
                    $this->database->execute('RELEASE SAVEPOINT fiscalhook');
                }
                $this->database->commit();
                return $isFirst;
            } catch (Throwable $error) {
                $this->database->rollBack();
                throw $error;
            }
        });
    }

    private function insert(Event $event, string $scope, string $per, bool $inTransaction): bool
    {
        $insert = Engine::firstTimeInsert($this->database->dialect(), $event, $scope, $per, $inTransaction);
        return $this->database->insert(...$insert);
    }
}
