<?php

// Races the ways to verify a delivery in PHP. Takes the paths of the bodies.

declare(strict_types=1);

[$secret, $rounds] = ['whsec_only_for_tests', 41];

$contenders = [
    'fiscalhook' => function (string $body, string $header) use ($secret): array {
        $event = (new Fiscalhook\Verifier('emissornfe', $secret))->verify($body, $header);
        return [$event->id, $event->type, $event->note->accessKey, $event->note->status];
    },
    'fiscalhook with data' => function (string $body, string $header) use ($secret): array {
        $event = (new Fiscalhook\Verifier('emissornfe', $secret))->verify($body, $header);
        return [$event->id, $event->type, $event->data['chave_nfe'], $event->data['status']];
    },
    'plain' => function (string $body, string $header) use ($secret): array {
        [$time, $tag] = explode(',v1=', substr($header, 2));
        if (!hash_equals(hash_hmac('sha256', "$time.$body", $secret), $tag) || abs(time() - (int) $time) > 300) {
            throw new RuntimeException('refused');
        }
        $event = json_decode($body, true);
        return [$event['id'], $event['evento'], $event['dados']['chave_nfe'], $event['dados']['status']];
    },
];

foreach (array_map(file_get_contents(...), array_slice($argv, 1)) as $body) {
    $header = Fiscalhook\sign($secret, $body);
    $data = (new Fiscalhook\Verifier('emissornfe', $secret))->verify($body, $header)->data;
    $results = array_map(fn (Closure $verify): string => serialize($verify($body, $header)), $contenders);
    if (count(array_unique($results)) !== 1 || $data !== json_decode($body, true)['dados']) {
        throw new RuntimeException('the contenders disagree');
    }
    [$calls, $seconds] = [intdiv(2_000_000, strlen($body)), []];
    for ($round = -1; $round < $rounds; $round++) {
        foreach ($contenders as $name => $verify) {
            $start = hrtime(true);
            for ($call = 0; $call < $calls; $call++) {
                $verify($body, $header);
            }
            // The first round is overwritten by the second.
            $seconds[$name][max($round, 0)] = (hrtime(true) - $start) / 1e9 / $calls;
        }
    }
    echo json_encode(['race' => 'php ' . strlen($body), 'seconds' => $seconds]), "\n";
}
