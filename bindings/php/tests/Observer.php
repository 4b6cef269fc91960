<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Observation;

final class Observer
{
    /** @var list<Observation> */
    public array $all = [];

    public function __invoke(Observation $seen): void
    {
        $this->all[] = $seen;
    }

    public function column(string $field): array
    {
        return array_column($this->all, $field);
    }
}
