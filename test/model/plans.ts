import type { Query } from "../support/audit.js";
import type { List, NewPost, Row, Viewer, Write } from "../support/oracle.js";
import type { Point, When } from "../support/tap.js";
import type { NodeOptions } from "../support/world.js";

export const START_MS = Date.UTC(2024, 4, 1);
export const ACCOUNTS = ["ada", "bob", "cy", "di", "tag:x"];

/** Two engines share the database. */
export type Side = 0 | 1;

export interface PostPlan {
  author: string;
  feeds: string[] | undefined;
  type: string | undefined;
  externalId: string | undefined;
  /** From the start of the run. */
  offsetMs: number | undefined;
  visibility: NewPost["visibility"];
  /** `target` counts back from the latest post. */
  parent: { as: "reply" | "repost" | "quote"; target: number } | undefined;
}

/** `target` counts back from the latest post, or names an external id. */
export type WritePlan =
  | ({ op: "post" } & PostPlan)
  | { op: "editPost" | "deletePost"; target: number | { author: string; externalId: string } }
  | { op: "react" | "unreact"; target: number; kind: string; account: string }
  | { op: "updateAccount"; account: string; private?: boolean }
  | Extract<Write, { follower: string } | { target: string } | { op: "erase" }>;

export type RowPlan =
  | ({ kind: "post" } & PostPlan)
  | { kind: "reaction" | "unreaction"; target: number; reaction: string; account: string }
  | Exclude<Row, { kind: "post" } | { reaction: string }>;

export type ListPlan =
  Exclude<List, { kind: "replies" }> | { kind: "replies"; target: number; viewer?: Viewer };

export type ReadStep =
  | { do: "walk" | "first"; on: Side; list: ListPlan; query: Query }
  | { do: "poll"; on: Side; list: ListPlan; query: Query }
  | { do: "resume"; on: Side; kept: number };

export type Step =
  | ReadStep
  /** The batches are sent at once, so they share a commit. */
  | { do: "write"; on: Side; batches: WritePlan[][] }
  | { do: "import"; on: Side; rows: RowPlan[] }
  /** By the token of the account that the write acts as, unless `as` names another. */
  | { do: "token"; on: Side; write: WritePlan; as: string | undefined; feeds: string[] }
  | { do: "lookUp"; on: Side; account: string; viewer: Viewer }
  | { do: "evict"; on: Side; account: string }
  | { do: "pin"; on: Side; account: string; route: "push" | "pull" | null }
  | { do: "setThreshold"; on: Side; threshold: number | null }
  | { do: "demote" | "purgeOnce" | "purge"; on: Side }
  | { do: "tick"; ms: number }
  | { do: "trimLog" | "redeliver" | "release" | "settle" | "renewEpoch"; on: Side }
  | { do: "stall"; on: Side; point: Point; when: When }
  | { do: "fail"; on: Side; point: Point; when: When; outage: boolean }
  | { do: "restart"; on: Side; options: NodeOptions }
  | Race;

/** A read is held at one call while other steps run. */
export interface Race {
  do: "race";
  /** Written first, with fan-out stalled until the read is held. */
  backlog: WritePlan[] | undefined;
  read: ReadStep;
  cold: boolean;
  point: Point;
  when: When;
  meanwhile: Step[];
  /** Whether the same read is made again before the first is released. */
  twice: boolean;
  /** Whether the reading engine is kept from the log meanwhile. */
  lagging?: boolean;
}

export interface Run {
  options: [NodeOptions, NodeOptions];
  /** Written first, so that timelines have something to lose. */
  follows: [string, string][];
  steps: Step[];
}
