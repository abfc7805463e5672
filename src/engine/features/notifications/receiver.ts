import { Webhook } from "standardwebhooks";
import { within } from "../../../model/deadline.js";
import { FanlineError } from "../../../model/errors.js";
import { type Settings, variableOf } from "../../../settings/definitions.js";
import { askedWaitMs } from "./retries.js";

const TIMEOUT_MS = 15_000;
const SECRET = /^whsec_((?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)$/;

export interface Receiver {
  url: URL;
  /** Each signs every message, so a receiver may know any one of them. */
  signers: Webhook[];
}

export interface Message {
  id: string;
  body: string;
}

export interface Failure {
  /** In words that are safe to log. */
  reason: string;
  status?: number;
  /** What `Retry-After` asked for. */
  askedWaitMs?: number;
}

function signerOf(settings: Settings, name: "webhookSecret" | "webhookPreviousSecret"): Webhook {
  const key = Buffer.from(SECRET.exec(settings[name] ?? "")?.[1] ?? "", "base64");
  if (key.length >= 24 && key.length <= 64) return new Webhook(key, { format: "raw" });
  throw new FanlineError(
    "invalid_setting",
    `${name} (${variableOf(name)}) must be whsec_ and 24 to 64 bytes in base64 ` +
      "(try: echo whsec_$(openssl rand -base64 32))",
  );
}

/** Undefined if no webhooks are wanted. The errors repeat no setting, as all can hold secrets. */
export function receiverOf(settings: Settings): Receiver | undefined {
  const { webhookUrl, webhookPreviousSecret } = settings;
  if (!webhookUrl) return undefined;
  const signers = [signerOf(settings, "webhookSecret")];
  if (webhookPreviousSecret) signers.push(signerOf(settings, "webhookPreviousSecret"));
  const url = URL.canParse(webhookUrl) ? new URL(webhookUrl) : undefined;
  if (url && !url.username && !url.password) return { url, signers };
  throw new FanlineError(
    "invalid_setting",
    "webhookUrl (FANLINE_WEBHOOK_URL) must be a URL with no user or password; the signature shows who is calling",
  );
}

/** One attempt, signed as Standard Webhooks. Gives nothing if it succeeded. */
export async function sendTo(
  { url, signers }: Receiver,
  { id, body }: Message,
  nowMs: number,
  stopping: AbortSignal,
): Promise<Failure | undefined> {
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(nowMs / 1_000)),
    "webhook-signature": signers.map((signer) => signer.sign(id, new Date(nowMs), body)).join(" "),
  };
  const send = async (signal: AbortSignal): Promise<Failure | undefined> => {
    try {
      const response = await fetch(url, { method: "POST", redirect: "manual", signal, headers, body });
      await response.body?.cancel().catch(() => {});
      if (response.ok) return undefined;
      const { status } = response;
      return { reason: `status ${status}`, status, askedWaitMs: askedWaitMs(response.headers, nowMs) };
    } catch (error) {
      return { reason: (error as { cause?: { code?: string } }).cause?.code ?? "no connection" };
    }
  };
  return within(TIMEOUT_MS, send, stopping).catch(() => ({ reason: "no answer in time" }));
}
