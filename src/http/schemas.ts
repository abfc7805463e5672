import { z } from "zod";
import type { Readiness } from "../engine/readiness.js";
import { ERROR_STATUS } from "../model/errors.js";
import {
  accountEditSchema,
  newPostSchema,
  postEditSchema,
  tokenRequestSchema,
  writeSchema,
} from "../model/inputs.js";
import type { Account, Json, Page, Post, WriteResult } from "../model/types.js";
import { PROTOCOL_CODES } from "./problem.js";

// What responses look like, for the OpenAPI document. Nothing is checked against these while serving.

const time = z.string().meta({ format: "date-time" });
const data = (z.unknown() as z.ZodType<Json>).optional().describe("The application's own JSON.");

export const postSchema = z.object({
  id: z.string(),
  author: z.string(),
  createdAt: time,
  text: z.string().optional(),
  data,
  type: z.string().optional(),
  externalId: z.string().optional(),
  feeds: z.array(z.string()).optional().describe("The accounts besides the author that carry the post."),
  editedAt: time.optional(),
}) satisfies z.ZodType<Post>;

export const accountSchema = z.object({
  id: z.string(),
  followerCount: z.int(),
  followingCount: z.int(),
  postCount: z.int().describe("How many posts the account carries, as author or as one of their `feeds`."),
  private: z.boolean(),
  data,
}) satisfies z.ZodType<Account>;

function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({
    items: z.array(item),
    next: z.string().nullable().describe("The cursor of the older page. Only null means the end."),
    newer: z.string().describe("The cursor of whatever arrives after this read."),
    more: z.boolean().optional().describe("With a `newer` cursor: whether further arrivals are waiting."),
  });
}

export const postPageSchema = pageOf(postSchema);
export const accountPageSchema = pageOf(accountSchema);

export const writeResultSchema = z.object({
  changed: z.boolean().describe("False when the write was a repeat."),
  post: postSchema.optional(),
}) satisfies z.ZodType<WriteResult>;

const health = z.enum(["up", "down"]);
const dependencies = z.object({ database: health, cache: health.optional(), queue: health.optional() });

export const readinessSchema = z.object({
  status: z.enum(["ok", "degraded"]),
  dependencies,
}) satisfies z.ZodType<Readiness>;

export const problemSchema = z.object({
  title: z.string(),
  status: z.int(),
  code: z.enum([...Object.keys(ERROR_STATUS), ...PROTOCOL_CODES]).describe("Stable: branch on this."),
  detail: z.string().describe("The cause, for people."),
  index: z.int().optional().describe("Which write of a batch was at fault."),
  dependencies: dependencies.optional().describe("From `/readyz`."),
});

/** The schemas that have a name of their own in the document, and so in generated clients. */
export const NAMED_SCHEMAS: Record<string, z.ZodType> = {
  Post: postSchema,
  PostPage: postPageSchema,
  Account: accountSchema,
  AccountPage: accountPageSchema,
  WriteResult: writeResultSchema,
  Problem: problemSchema,
  NewPost: newPostSchema,
  PostEdit: postEditSchema,
  AccountEdit: accountEditSchema,
  Write: writeSchema,
  TokenRequest: tokenRequestSchema,
};
