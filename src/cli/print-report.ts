import type { Report } from "../report/blocks/block.ts";
import { type DocumentFormat, render } from "../report/blocks/render.ts";
import { displayOf } from "../report/terminal.ts";
import { printError } from "./print.ts";

/** Off a terminal, text is by default not wrapped, so that each statement stays on one line for grep. */
export function printReport(report: Report, format: DocumentFormat | undefined, widthOffTerminal = Infinity): void {
  process.stdout.write(render(report, format, displayOf(process.stdout, process.env, widthOffTerminal)));
  // A document has its errors in it.
  if (format === undefined) for (const message of report.errors ?? []) printError(message);
}
