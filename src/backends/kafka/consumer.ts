import { once } from "node:events";
import { type BaseOptions, Consumer } from "@platformatic/kafka";
import { abortable, within } from "../../model/deadline.js";
import { MAX_DELIVERY, type Worker } from "../queue/broker-queue.js";
import { openClient } from "./client.js";
import { type Assignment, Member } from "./member.js";
import { type Fetched, Reader } from "./reader.js";
import { withoutFetchSessions } from "./repairs.js";
import type { Topic } from "./topic.js";

const TOPIC_TIMEOUT_MS = 10_000;
const LAST_COMMIT_TIMEOUT_MS = 3_000;

/** Joins the group and feeds the worker, until it stops or anything fails. */
export async function feed(
  options: BaseOptions,
  topic: Topic,
  groupId: string,
  worker: Worker,
): Promise<void> {
  const { stopping } = worker;
  await within(TOPIC_TIMEOUT_MS, (signal) => topic.ensure(signal), stopping);
  const member = new Member(options, groupId, topic.name, stopping);
  try {
    await abortable(member.join(), stopping);
    while (!stopping.aborted) {
      const assignment = member.nextAssignment();
      // Connections of its own: a broker answers in order, so heartbeats would wait behind long polls.
      const fetcher = openClient(options, (all) => withoutFetchSessions(new Consumer({ ...all, groupId })));
      try {
        await work(assignment, member, new Reader(fetcher.client, topic.name), worker);
      } catch (error) {
        if (error !== assignment.ended.reason) throw error;
      } finally {
        fetcher.dispose();
      }
    }
  } finally {
    await member.leave();
  }
}

async function work(
  { partitions, ended }: Assignment,
  member: Member,
  reader: Reader,
  worker: Worker,
): Promise<void> {
  if (partitions.length === 0) {
    worker.answered();
    await once(ended, "abort");
    return;
  }
  await abortable(reader.seek(partitions, await abortable(member.committed(partitions), ended)), ended);
  while (!ended.aborted) {
    const topic = await abortable(member.describeTopic(), ended);
    const fetched = await abortable(reader.next(topic), ended);
    for (let start = 0; start < fetched.length; start += MAX_DELIVERY) {
      const entries = fetched.slice(start, start + MAX_DELIVERY);
      const bodies = entries.flatMap(({ body }) => body ?? []);
      if (!(await worker.deliver(bodies, ended))) return;
      await commit(member, entries, worker.stopping);
    }
    worker.answered();
  }
}

/** A commit may wait out a rebalance, but holds up a worker that is stopping only briefly. */
async function commit(member: Member, entries: Fetched[], stopping: AbortSignal): Promise<void> {
  const committed = member.commit(new Map(entries.map((entry) => [entry.partition, entry.nextOffset])));
  await abortable(committed, stopping).catch(() => within(LAST_COMMIT_TIMEOUT_MS, () => committed));
}
