import { createHmac } from "node:crypto";
import { within } from "../../model/deadline.js";
import { FanlineError } from "../../model/errors.js";
import type { Settings } from "../../settings/definitions.js";

const TIMEOUT_MS = 15_000;
const SECRET = /^whsec_((?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)$/;

export interface Endpoint {
  url: URL;
  key: Buffer;
}

export interface Message {
  id: string;
  body: string;
}

/** Undefined if no webhooks are wanted. The errors repeat neither setting, as both can hold secrets. */
export function endpointOf({ webhookUrl, webhookSecret }: Settings): Endpoint | undefined {
  if (!webhookUrl) return undefined;
  const key = Buffer.from(SECRET.exec(webhookSecret ?? "")?.[1] ?? "", "base64");
  if (key.length < 24 || key.length > 64) {
    throw new FanlineError(
      "invalid_setting",
      "webhookSecret (FANLINE_WEBHOOK_SECRET) must be whsec_ and 24 to 64 bytes in base64 " +
        "(try: echo whsec_$(openssl rand -base64 32))",
    );
  }
  const url = URL.canParse(webhookUrl) ? new URL(webhookUrl) : undefined;
  if (url && !url.username && !url.password) return { url, key };
  throw new FanlineError(
    "invalid_setting",
    "webhookUrl (FANLINE_WEBHOOK_URL) must be a URL with no user or password; the signature shows who is calling",
  );
}

/** One attempt, signed as Standard Webhooks. Gives why it failed, in words that are safe to log, or nothing. */
export async function post(
  { url, key }: Endpoint,
  { id, body }: Message,
  nowMs: number,
  stopping: AbortSignal,
): Promise<string | undefined> {
  const timestamp = String(Math.floor(nowMs / 1_000));
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${signature}`,
  };
  const send = async (signal: AbortSignal): Promise<string | undefined> => {
    try {
      const response = await fetch(url, { method: "POST", redirect: "manual", signal, headers, body });
      await response.body?.cancel().catch(() => {});
      return response.ok ? undefined : `status ${response.status}`;
    } catch (error) {
      return (error as { cause?: { code?: string } }).cause?.code ?? "no connection";
    }
  };
  return within(TIMEOUT_MS, send, stopping).catch(() => "no answer in time");
}
