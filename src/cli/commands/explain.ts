import { type ReachOptions, withInboxes } from "../reach.js";
import type { Invocation } from "../setting-flags.js";
import { print, printable } from "../terminal.js";

export async function run(
  invocation: Invocation<ReachOptions>,
  account: string,
  post: string,
): Promise<void> {
  // `fanline timeline` prints ids after a #.
  const id = post.replace(/^#/, "");
  const explanation = await withInboxes(invocation, (deployment) => deployment.explain(account, id));
  if (invocation.options.json) return print(printable(JSON.stringify(explanation)));
  const { visible, reason, detail, route, via, score } = explanation;
  await print(
    printable(`${visible ? "In" : "Not in"} the timeline (${reason}): ${detail}`),
    ...(route ? [`Route: ${route}, via ${via}`] : []),
    ...(score ? [`Rank: ${score.rank}, with a score of ${score.total.toPrecision(3)}`] : []),
  );
}
