import type { Actor, List, NewPost, Ref, Row, Write } from "../support/oracle.js";
import type { World } from "../support/world.js";
import { type ListPlan, type PostPlan, type RowPlan, START_MS, type Step, type WritePlan } from "./plans.js";

const UNUSED_ID = "123456789";

/** Turns plans into requests, with the ids that the run has been given so far and a new text for each post. */
export class Scribe {
  readonly ids: string[] = [];
  private serial = 0;

  constructor(private readonly world: World) {}

  /** Counts back from the latest post. */
  id(back: number): string {
    return this.ids.at(-1 - back) ?? UNUSED_ID;
  }

  list(plan: ListPlan): List {
    return plan.kind === "replies"
      ? { kind: plan.kind, post: this.id(plan.target), viewer: plan.viewer }
      : { ...plan };
  }

  write(plan: WritePlan): Write {
    switch (plan.op) {
      case "post":
        return { ...this.post(plan), op: "post" };
      case "editPost":
      case "deletePost": {
        const { op, target } = plan;
        const post: Ref = typeof target === "number" ? this.id(target) : { ...target };
        return op === "editPost" ? { op, post, text: `edit ${++this.serial}` } : { op, post };
      }
      case "react":
      case "unreact": {
        const { target, ...rest } = plan;
        return { ...rest, post: this.id(target) };
      }
      case "updateAccount":
        return plan.private === undefined ? { ...plan, data: { serial: ++this.serial } } : plan;
      default:
        return plan;
    }
  }

  tokenWrite({ write: plan, as, feeds }: Step & { do: "token" }): [Write[], Actor] {
    const write = this.write(plan.op === "post" ? { ...plan, offsetMs: undefined } : plan);
    const fields: { author?: string; account?: string; follower?: string; op: string } = write;
    const author = "post" in write ? this.world.oracle.post(write.post)?.author : fields.author;
    const account = as ?? fields.account ?? fields.follower ?? author ?? "ada";
    // A name's present holder mostly has a new token. The other tokens do not say when they were issued.
    const dated = as === undefined && !this.world.oracle.state.isErased(account);
    return [[write], { account, scope: "write", feeds, issuedAtMs: dated ? Infinity : undefined }];
  }

  /** Undefined for a row that points at no post, which would fail the import. */
  row(plan: RowPlan): Row | undefined {
    if ("reaction" in plan) {
      const { target, ...rest } = plan;
      return target < this.ids.length ? { ...rest, post: this.id(target) } : undefined;
    }
    if (plan.kind !== "post") return plan;
    // Two imported rows that disagree are an error, so each external id always has the same content.
    const plain = {
      feeds: undefined,
      type: undefined,
      visibility: undefined,
      parent: undefined,
      offsetMs: -1,
    };
    const post = this.post({ ...plan, ...(plan.externalId && plain) });
    // An imported post is told from the others by its text.
    return { ...post, text: post.text ?? `quote ${++this.serial}`, kind: "post" };
  }

  private post({ offsetMs, parent, ...fields }: PostPlan): NewPost {
    const { nowMs, oracle } = this.world;
    const { author, externalId, feeds, visibility } = fields;
    const createdAt =
      offsetMs === undefined ? undefined : new Date(Math.min(START_MS + offsetMs, nowMs)).toISOString();
    const known = externalId ? oracle.state.find({ author, externalId }) : undefined;
    const pointed = parent && parent.target < this.ids.length ? parent : undefined;
    return {
      ...fields,
      createdAt,
      // Whether a retry matches a post that names an erased feed depends on how far the purge has come.
      externalId: known?.feeds.some(({ erased }) => erased.at()) ? undefined : externalId,
      feeds: feeds ?? (visibility === "feeds" ? ["tag:x"] : undefined),
      text: pointed?.as === "repost" ? undefined : (externalId ?? `post ${++this.serial}`),
      ...(pointed && { [pointed.as === "reply" ? "replyTo" : "repostOf"]: this.id(pointed.target) }),
    };
  }
}
