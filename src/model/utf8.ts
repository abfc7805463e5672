/**
 * UTF-8, held as a string of one character a byte. Such strings join as cheaply as any, take one byte a byte
 * whatever the language, and go to a socket with no encoding. ASCII is the same in both forms.
 */
export type Utf8 = string;

const NOT_ASCII = /[^\0-\x7f]/;

export function toUtf8(text: string): Utf8 {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}

export function fromUtf8(bytes: Utf8): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

/** JSON that is ready to send. As a string, it is the text. */
export class EncodedJson {
  constructor(readonly bytes: Utf8) {}

  toString(): string {
    return Buffer.from(this.bytes, "latin1").toString();
  }
}
