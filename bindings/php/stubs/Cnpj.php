<?php

declare(strict_types=1);

namespace Fiscalhook;

/** A checked CNPJ. Its first twelve characters may be letters. */
final class Cnpj implements \Stringable
{
    /** The 14 characters, in upper case and without punctuation. */
    public readonly string $value;

    /** The first eight characters, which all of a company's branches share. */
    public readonly string $root;

    /** The four characters that name the branch. */
    public readonly string $branch;

    /** The last two digits. */
    public readonly string $checkDigits;

    /** The printed form, `12.ABC.345/01DE-35`. */
    public readonly string $formatted;

    private function __construct()
    {
    }

    /**
     * Reads a CNPJ in either letter case, with or without punctuation.
     *
     * @param string $text
     * @throws FiscalhookException With the code `invalid_identifier`.
     */
    public static function parse(mixed $text): Cnpj
    {
    }

    /** The same as `value`. */
    public function __toString(): string
    {
    }

    /** @return array<string, mixed> */
    public function __serialize(): array
    {
    }

    /** @param array<string, mixed> $data */
    public function __unserialize(mixed $data): void
    {
    }
}
