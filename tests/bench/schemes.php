<?php

// Races each newer provider's sample against its plain equivalent. Takes the file of cases.

declare(strict_types=1);

[$rounds, $calls] = [21, 2000];

$schemes = [
    'token' => fn (array $case): bool => hash_equals($case['secret'], $case['headers'][$case['name']]),
    'HMAC of the body' => function (array $case): bool {
        [$algorithm, $tag] = explode('=', $case['headers'][$case['name']]);
        return hash_equals(hash_hmac($algorithm, $case['body'], $case['secret']), strtolower($tag));
    },
    'Standard Webhooks' => function (array $case): bool {
        ['webhook-id' => $id, 'webhook-timestamp' => $at, 'webhook-signature' => $tag] = $case['headers'];
        $expected = hash_hmac('sha256', "$id.$at.{$case['body']}", base64_decode($case['key']), true);
        return hash_equals('v1,' . base64_encode($expected), $tag) && abs(time() - (int) $at) <= 300;
    },
];

$contenders = [
    'fiscalhook' => function (array $case): array {
        $verifier = new Fiscalhook\Verifier($case['provider'], $case['secret'], header: $case['header']);
        $event = $verifier->verify($case['body'], $case['headers']);
        return [$event->id, $event->type, $event->note->status];
    },
    'plain' => function (array $case) use ($schemes): array {
        $schemes[$case['scheme']]($case) || throw new RuntimeException('refused');
        $event = json_decode($case['body'], true);
        $id = $case['id'] ? $event[$case['id']] : hash('sha256', $case['body']);
        $note = $case['note'] ? $event[$case['note']] : $event;
        return [$id, $event[$case['type']], (string) $note[$case['status']]];
    },
];

foreach (json_decode(file_get_contents($argv[1]), true) as $case) {
    if ($contenders['fiscalhook']($case) !== $contenders['plain']($case)) {
        throw new RuntimeException('the contenders disagree');
    }
    $seconds = [];
    for ($round = 0; $round < $rounds; $round++) {
        foreach ($contenders as $name => $verify) {
            $start = hrtime(true);
            for ($call = 0; $call < $calls; $call++) {
                $verify($case);
            }
            $seconds[$name][] = (hrtime(true) - $start) / 1e9 / $calls;
        }
    }
    echo json_encode(['race' => "php {$case['provider']}", 'seconds' => $seconds]), "\n";
}
