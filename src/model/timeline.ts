import type { z } from "zod";
import { postPageOptionsSchema } from "./inputs.js";
import type { PostPage } from "./types.js";

export const timelineOptionsSchema = postPageOptionsSchema;

export type TimelineOptions = z.input<typeof timelineOptionsSchema>;
export type TimelinePage = PostPage;
export type Scorer = never;
