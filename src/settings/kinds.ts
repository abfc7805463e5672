import bytes from "bytes";
import ms from "ms";

/** How one kind of setting is read, from a flag's or variable's text or from a library option. */
export interface Kind<Input, Value> {
  /** Ends the sentence "... must be". */
  expects: string;
  /** The name of its value in `--help`. */
  placeholder: string;
  /** Whether the value may hold a password, and so is never echoed. */
  secret?: boolean;
  /** Undefined if the input will not do. */
  read(input: Input): Value | undefined;
}

export function text(placeholder: string, pattern = /^[^\0]+$/, expects = "some text"): Kind<string, string> {
  return {
    expects,
    placeholder,
    read: (input) => (typeof input === "string" && pattern.test(input) ? input : undefined),
  };
}

export function secret(minimum: number): Kind<string, string> {
  const expects = `${minimum} characters or more, all printable ASCII with no spaces (try: openssl rand -hex 32)`;
  return { ...text("secret", new RegExp(`^[!-~]{${minimum},}$`), expects), secret: true };
}

export function url(...protocols: string[]): Kind<string, string> {
  const expects = `a URL that starts with ${protocols.map((protocol) => `${protocol}://`).join(" or ")}`;
  return { ...text("url", new RegExp(`^(${protocols.join("|")})://\\S*$`), expects), secret: true };
}

export function integer(minimum: number, maximum = Number.MAX_SAFE_INTEGER): Kind<number, number> {
  const range = maximum === Number.MAX_SAFE_INTEGER ? `${minimum} or more` : `from ${minimum} to ${maximum}`;
  return {
    expects: `a whole number, ${range}`,
    placeholder: "number",
    read: (input) =>
      /^\d+$/.test(String(input)) && +input >= minimum && +input <= maximum ? +input : undefined,
  };
}

export const weight: Kind<number, number> = {
  expects: "a number, 0 or more",
  placeholder: "number",
  read: (input) => (/^\d{1,9}(\.\d+)?$/.test(String(input)) ? +input : undefined),
};

export const fraction: Kind<number, number> = {
  ...weight,
  expects: "a number from 0 to 1",
  read: (input) => (+input <= 1 ? weight.read(input) : undefined),
};

export function oneOf<const Choice extends string>(...choices: Choice[]): Kind<Choice, Choice> {
  return {
    expects: `one of ${choices.join(", ")}`,
    placeholder: choices.join("|"),
    read: (input) => choices.find((choice) => choice === String(input).toLowerCase()),
  };
}

const TRUTH: Record<string, boolean> = { true: true, 1: true, yes: true, false: false, 0: false, no: false };

export const boolean: Kind<boolean, boolean> = {
  expects: "true or false",
  placeholder: "true|false",
  read: (input) =>
    Object.hasOwn(TRUTH, String(input).toLowerCase()) ? TRUTH[String(input).toLowerCase()] : undefined,
};

/** Milliseconds. Text needs its unit, since a bare "3600" is as likely to mean seconds. */
export const duration: Kind<string | number, number> = {
  expects: "a duration with its unit, such as 90s, 15m or 72h",
  placeholder: "duration",
  read(input) {
    const value = typeof input === "string" && /[a-z]$/i.test(input) ? ms(input as ms.StringValue) : input;
    return typeof value === "number" && value > 0 && value <= Number.MAX_SAFE_INTEGER
      ? Math.ceil(value)
      : undefined;
  },
};

export const size: Kind<string | number, number> = {
  expects: "a size with its unit, such as 64MB or 2GB",
  placeholder: "size",
  read(input) {
    const value = typeof input === "string" && /^[\d.]+ *[kmgt]?b$/i.test(input) ? bytes.parse(input) : input;
    return typeof value === "number" && Number.isSafeInteger(value) && value > 0 ? value : undefined;
  },
};

export function list(item: Kind<string, string>): Kind<string | readonly string[], string[]> {
  return {
    expects: `a comma-separated list, each ${item.expects}`,
    placeholder: `${item.placeholder},...`,
    read(input) {
      const parts = String(input)
        .split(",")
        .map((part) => part.trim())
        .filter(Boolean);
      const values = parts.flatMap((part) => item.read(part) ?? []);
      return values.length === parts.length ? values : undefined;
    },
  };
}

/** Normalised to what a browser sends, so that a trailing slash or a capital does not silently match nothing. */
export const origin: Kind<string, string> = {
  expects: "an origin such as https://app.example.com, or *",
  placeholder: "origin",
  read(input) {
    if (input === "*") return input;
    if (!/^[a-z][\w+.-]*:\/\/[^/*@?#\s]+\/?$/i.test(input) || !URL.canParse(input)) return undefined;
    const { protocol, host } = new URL(input);
    return `${protocol}//${host}`;
  },
};
