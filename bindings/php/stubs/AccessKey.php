<?php

declare(strict_types=1);

namespace Fiscalhook;

/** A checked access key: 44 characters for an NF-e, 50 for a national NFS-e. */
final class AccessKey implements \Stringable
{
    /** The characters, in upper case and without punctuation. */
    public readonly string $value;

    /** `nfe`, `nfce` or `nfse`, or `other` for another model, such as a CT-e. */
    public readonly string $document;

    /** The state's abbreviation, such as `SP`. */
    public readonly string $uf;

    /** The IBGE code of an NFS-e's municipality. */
    public readonly ?string $municipality;

    /** The year of issue, with its century. */
    public readonly int $year;

    /** The month of issue, from 1 to 12. */
    public readonly int $month;

    /** The issuer's 14 characters: a CNPJ, or a CPF after `000`. */
    public readonly string $issuer;

    /** An NF-e's model: `55`, or `65` for a consumer note. */
    public readonly ?string $model;

    /** An NF-e's series. */
    public readonly ?int $series;

    /** The note's number. */
    public readonly int $number;

    /** How an NF-e was issued: `1` is the normal way, and the others are contingencies. */
    public readonly ?string $emissionType;

    /** The random code that makes the key hard to guess. */
    public readonly string $code;

    /** The last digit. */
    public readonly string $checkDigit;

    private function __construct()
    {
    }

    /**
     * Reads a key in either letter case, with or without punctuation or the prefix `NFe` or `NFS`.
     *
     * @param string $text
     * @throws FiscalhookException With the code `invalid_identifier`.
     */
    public static function parse(mixed $text): AccessKey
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
