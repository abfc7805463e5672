#!/usr/bin/env node
import { describeFailure } from "./failure.js";
import { createProgram } from "./program.js";
import { tolerateClosedPipes } from "./terminal.js";

tolerateClosedPipes();

try {
  await createProgram().parseAsync();
} catch (error) {
  if ((error as NodeJS.ErrnoException).code !== "EPIPE") {
    process.stderr.write(`fanline: ${describeFailure(error)}\n`);
    process.exitCode = 1;
  }
}
