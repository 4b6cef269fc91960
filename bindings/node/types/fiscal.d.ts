/** A checked CNPJ. Its first twelve characters may be letters. */
export class Cnpj {
  private constructor();
  /**
   * Reads a CNPJ in either letter case, with or without punctuation.
   * @throws {FiscalhookError} with the code `invalid_identifier`.
   */
  static parse(text: string): Cnpj;
  /** The 14 characters, in upper case and without punctuation. */
  readonly value: string;
  /** The first eight characters, which all of a company's branches share. */
  readonly root: string;
  readonly branch: string;
  readonly checkDigits: string;
  /** The printed form, `12.ABC.345/01DE-35`. */
  readonly formatted: string;
  toString(): string;
  toJSON(): string;
}

/** A checked access key: 44 characters for an NF-e, 50 for a national NFS-e. */
export class AccessKey {
  private constructor();
  /**
   * Reads a key in either letter case, with or without punctuation or the prefix `NFe` or `NFS`.
   * @throws {FiscalhookError} with the code `invalid_identifier`.
   */
  static parse(text: string): AccessKey;
  /** The 44 or 50 characters, in upper case and without punctuation. */
  readonly value: string;
  /** `other` is a 44-character key of another model, such as a CT-e's. */
  readonly document: 'nfe' | 'nfce' | 'nfse' | 'other';
  /** The state's abbreviation, such as `SP`. */
  readonly uf: string;
  /** The IBGE code of an NFS-e's municipality. */
  readonly municipality: string | null;
  /** The year of issue, with its century. */
  readonly year: number;
  /** The month of issue, from 1 to 12. */
  readonly month: number;
  /** The issuer's 14 characters: a CNPJ, or a CPF after `000`. */
  readonly issuer: string;
  /** An NF-e's model: `55`, or `65` for a consumer note. */
  readonly model: string | null;
  /** An NF-e's series. */
  readonly series: number | null;
  readonly number: number;
  /** How an NF-e was issued: `1` is the normal way, and the others are contingencies. */
  readonly emissionType: string | null;
  /** The random code that makes the key hard to guess. */
  readonly code: string;
  readonly checkDigit: string;
  toString(): string;
  toJSON(): string;
}
