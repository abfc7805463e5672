#!/usr/bin/env node
import { describeFailure } from "./failure.js";
import { createProgram } from "./program.js";

// A reader that has seen enough, such as `head`, is no failure. Each command finishes in its own way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") process.exitCode = 1;
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  if ((error as NodeJS.ErrnoException).code !== "EPIPE") {
    process.stderr.write(`fanline: ${describeFailure(error)}\n`);
    process.exitCode = 1;
  }
}
