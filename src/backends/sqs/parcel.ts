/**
 * An SQS message is a parcel: a JSON array of consecutive bodies with one key. SQS can take one entry of
 * a batch and refuse an earlier one, so a batch may hold each key only once; parcels keep a busy key fast.
 */
import { createHash } from "node:crypto";
import type { QueueMessage } from "../../ports/queue.js";

const MAX_PARCEL_BODIES = 100;
/** Ten parcels stay below 256 KiB, the smallest limit on a batch among SQS and its look-alikes. */
const MAX_PARCEL_BYTES = 24 * 1024;
const GROUP_ID = /^[!-~]{1,128}$/;

export interface Parcel {
  MessageGroupId: string;
  MessageDeduplicationId: string;
  MessageBody: string;
}

/** Rounds to send one after another. No round has two parcels of one key. */
export function pack(messages: readonly QueueMessage[]): Parcel[][] {
  const runsByGroup = new Map<string, { ids: string[]; texts: string[]; bytes: number }[]>();
  for (const { key, id, body } of messages) {
    const group = GROUP_ID.test(key) ? key : digest(key);
    const runs = runsByGroup.get(group) ?? [];
    runsByGroup.set(group, runs);
    const text = quote(body);
    const bytes = Buffer.byteLength(text);
    let run = runs.at(-1);
    if (!run || run.ids.length === MAX_PARCEL_BODIES || run.bytes + bytes > MAX_PARCEL_BYTES) {
      run = { ids: [], texts: [], bytes: 0 };
      runs.push(run);
    }
    run.ids.push(id);
    run.texts.push(text);
    run.bytes += bytes;
  }
  const rounds: Parcel[][] = [];
  for (const [group, runs] of runsByGroup) {
    for (const [round, { ids, texts }] of runs.entries()) {
      rounds[round] ??= [];
      rounds[round].push({
        MessageGroupId: group,
        MessageDeduplicationId: ids.length === 1 ? ids.join() : digest(ids.join()),
        MessageBody: `[${texts.join()}]`,
      });
    }
  }
  return rounds;
}

/** Anything but a parcel is someone else's message, and is passed on as it is. */
export function unpack(text: string): string[] {
  try {
    const bodies: unknown = JSON.parse(text);
    return Array.isArray(bodies) && bodies.every((body) => typeof body === "string") ? bodies : [text];
  } catch {
    return [text];
  }
}

/** JSON escapes every character that SQS refuses, but for these two. */
function quote(body: string): string {
  return JSON.stringify(body).replaceAll("\ufffe", "\\ufffe").replaceAll("\uffff", "\\uffff");
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
