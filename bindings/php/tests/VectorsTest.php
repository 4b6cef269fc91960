<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\AccessKey;
use Fiscalhook\Cnpj;
use Fiscalhook\FiscalhookException;
use Fiscalhook\Inbox;
use Fiscalhook\Note;
use Fiscalhook\Receiver;
use Fiscalhook\RetryLaterException;
use Fiscalhook\RetrySchedule;
use Fiscalhook\Verifier;
use Psr\Log\NullLogger;

use function Fiscalhook\sign;

/** Runs the conformance cases that vectors/README.md describes. */
final class VectorsTest extends TestCase
{
    private const FILES = __DIR__ . '/../../../vectors/*.json';

    /** How many cases of each suite have passed. */
    private static array $ran = [];

    public static function cases(): iterable
    {
        foreach (self::files() as $file) {
            foreach ($file['cases'] as $number => $case) {
                yield "{$file['suite']} $number: {$case['name']}" => [$file['suite'], $case];
            }
        }
    }

    /** @dataProvider cases */
    public function testVector(string $suite, array $case): void
    {
        [$run, $expected] = match ($suite) {
            'signatures', 'envelopes' => [self::verify(...), $case['event'] ?? null],
            'scenarios' => [self::play(...), ['steps' => count($case['steps'])]],
            'identifiers' => [self::parse(...), $case['parsed'] ?? null],
            'signing' => [self::sign(...), array_intersect_key($case, ['header' => 1])],
            'retries' => [self::retry(...), array_intersect_key($case, ['delay' => 1, 'max_attempts' => 1])],
        };
        if (isset($case['error'])) {
            self::assertFails($case['error'], fn () => $run($case), $case['mentions'] ?? '');
        } else {
            self::assertFields($expected, $run($case));
        }
        self::$ran[$suite] = (self::$ran[$suite] ?? 0) + 1;
    }

    public function testEveryCaseRan(): void
    {
        self::assertNotEmpty(self::$ran);
        self::assertSame(array_column(self::files(), 'count', 'suite'), self::$ran);
        if ($directory = getenv('FISCALHOOK_VECTOR_REPORT')) {
            file_put_contents("$directory/php", array_sum(self::$ran) . "\n");
        }
    }

    private static function files(): array
    {
        $read = fn ($path) => json_decode(file_get_contents($path), true, flags: JSON_THROW_ON_ERROR);
        return array_map($read, glob(self::FILES));
    }

    private static function verify(array $case): object
    {
        $verifier = new Verifier(
            $case['provider'],
            $case['secrets'],
            tolerance: $case['tolerance'] ?? null,
            maxBody: $case['max_body'] ?? null,
            header: $case['header'] ?? null,
        );
        return $verifier->verify(base64_decode($case['body_base64']), $case['headers'], now: $case['now']);
    }

    private static function play(array $case): object
    {
        $store = self::storeFile();
        return (object) ['steps' => count(array_map(fn ($step) => self::step($case, $step, $store), $case['steps']))];
    }

    private static function step(array $case, array $step, string $store): void
    {
        $environment = $case['environment'];
        $hooks = new Receiver(
            $case['provider'],
            isset($step['account']) ? fn ($name) => $name === 'unknown' ? null : $case['secret'] : $case['secret'],
            store: $store,
            environment: is_array($environment) ? fn ($name) => $environment[$name] : $environment,
            header: $case['header'] ?? null,
            oncePerState: $case['once_per_state'] ?? null,
            deferred: $step['deferred'] ?? false,
            namespace: $step['namespace'] ?? null,
            logger: new NullLogger(),
        );
        $ran = [];
        foreach ($case['handlers'] as $number => $handler) {
            $hooks->on($handler['on'], function ($event) use (&$ran, $number, $step) {
                $id = $event->origin === 'query' ? 'query' : $event->id;
                $ran[] = ['handler' => $number, 'id' => $id, 'stale' => $event->stale];
                empty($step['fail']) || throw new \RuntimeException('asked to fail');
                empty($step['retry_later']) || throw new RetryLaterException($step['retry_later']);
            }, $handler['include_stale']);
        }
        try {
            $result = self::act($hooks, new Inbox($store), $step, $case['now']);
        } catch (FiscalhookException $error) {
            $result = ['error' => $error->getErrorCode()];
        }
        $expected = array_intersect_key($step, array_flip(['outcome', 'status', 'history', 'erased', 'error']));
        self::assertEquals($expected, $result);
        self::assertSame($step['ran'], $ran);
    }

    private static function act(Receiver $hooks, Inbox $inbox, array $step, int $now): array
    {
        if ($step['action'] === 'work') {
            $hooks->work(untilIdle: true);
            return [];
        }
        [$ref, $account] = [$step['ref'] ?? null, $step['account'] ?? null];
        $entry = fn ($it) => ['kind' => $it->kind, 'outcome' => $it->outcome, 'attempts' => $it->attempts];
        $reply = fn ($it) => ['outcome' => $it->outcome, 'status' => $it->status];
        return match ($step['action']) {
            'history' => ['history' => array_map($entry, $inbox->history($ref, $account))],
            'erase' => ['erased' => $ref === null ? $inbox->eraseAccount($account) : $inbox->erase($ref, $account)],
            'reconcile' => $reply($hooks->reconcile($step['body'], $step['kind'] ?? null, $account)),
            'deliver' => $reply($hooks->handle($step['body'], $step['headers'] ?? $step['signature'], $account, $now)),
        };
    }

    private static function parse(array $case): object
    {
        return ['cnpj' => Cnpj::class, 'access_key' => AccessKey::class][$case['type']]::parse($case['text']);
    }

    private static function sign(array $case): object
    {
        return (object) ['header' => sign($case['secret'], base64_decode($case['body_base64']), $case['now'])];
    }

    private static function retry(array $case): object
    {
        $schedule = new RetrySchedule($case['provider']);
        return (object) ['delay' => $schedule->delayAfter($case['attempt']), 'maxAttempts' => $schedule->maxAttempts];
    }

    private static function assertFields(array $expected, object $actual): void
    {
        foreach ($expected as $name => $wanted) {
            $value = $actual->{lcfirst(str_replace('_', '', ucwords($name, '_')))};
            if ($value instanceof Note && $wanted !== null) {
                self::assertFields($wanted, $value);
            } elseif ($value instanceof \DateTimeImmutable) {
                self::assertSame($wanted, $value->format('Y-m-d\TH:i:s.vp'), $name);
            } else {
                self::assertSame($wanted, $value, $name);
            }
        }
    }
}
