import { SingleBar } from "cli-progress";
import { counted, remark } from "./terminal.js";

export interface Progress {
  update(bytesRead: number, rows: number): void;
  remark(line: string): void;
  stop(): void;
}

/** Draws only on a terminal. Without a total, as for a pipe, it counts rows. */
export function startProgress(totalBytes: number | undefined): Progress {
  if (!process.stderr.isTTY) return { update() {}, remark, stop() {} };
  const format = totalBytes ? "{bar} {percentage}%  {rows}  {duration_formatted}" : "{rows}";
  const bar = new SingleBar({ format, barsize: 30, clearOnComplete: true, linewrap: true });
  return {
    update(bytesRead, rows) {
      const payload = { rows: counted(rows, "row") };
      if (!bar.isActive) bar.start(totalBytes || Number.MAX_SAFE_INTEGER, bytesRead, payload);
      bar.update(bytesRead, payload);
    },
    remark(line) {
      bar.stop();
      remark(line);
    },
    stop: () => bar.stop(),
  };
}
