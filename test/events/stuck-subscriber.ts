// A process that subscribes as "shared", prints what it is handed, and never finishes with the post "stuck".
import { openFanline } from "../../src/library/fanline.js";

const feeds = await openFanline(JSON.parse(process.argv[2] as string));
await feeds.subscribe("shared", async (events) => {
  const text = JSON.stringify(events);
  console.log(text);
  if (text.includes("stuck")) await new Promise(() => {});
});
console.log("subscribed");
