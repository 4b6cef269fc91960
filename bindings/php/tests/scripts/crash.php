<?php

// Dies of a fatal error inside the extension, in the way that the argument names.

declare(strict_types=1);

namespace Fiscalhook;

$verifier = new Verifier('emissornfe', 'whsec_crash');
$body = '{"id":"1","evento":"nfe.autorizada","dados":{"a":"' . str_repeat('x', 50_000) . '"}}';
$large = '{"id":"2","evento":"nfe.autorizada","dados":[' . str_repeat('[0],', 100_000) . '0]}';
$event = $verifier->verify($body, sign('whsec_crash', $body));

register_shutdown_function(function () use (&$kept, $event): void {
    $kept = null;
    echo "afterwards: {$event->data['a'][0]}\n";
});
ini_set('memory_limit', '2M');

$fatal = fn () => str_repeat('x', 10 ** 8);
$headers = match ($argv[1]) {
    'memory', 'data', 'large' => [],
    'callback' => (fn () => yield $fatal())(),
    'time' => (function () {
        set_time_limit(1);
        for (;;) {
            yield 'same' => 'x';
        }
    })(),
    // The extension holds the last reference to this value.
    'destructor' => (function () use ($fatal) {
        yield 'other' => new class ($fatal) {
            public function __construct(private readonly \Closure $fatal)
            {
            }

            public function __destruct()
            {
                ($this->fatal)();
            }
        };
        yield 'last' => 'x';
    })(),
};

$kept = [];
while (count($kept) < 1000) {
    $kept[] = match ($argv[1]) {
        'memory' => $event->jsonSerialize(),
        'data' => (clone $event)->data,
        'large' => $verifier->verify($large, sign('whsec_crash', $large))->data,
        default => $verifier->verify($body, $headers),
    };
}
