import type { Display } from "../terminal.ts";
import type { Report } from "./block.ts";
import { renderHtml } from "./html.ts";
import { renderMarkdown } from "./markdown.ts";
import { renderText } from "./text.ts";

export const DOCUMENT_FORMATS = ["markdown", "html"] as const;
export type DocumentFormat = (typeof DOCUMENT_FORMATS)[number];

/** Without a format it is text, laid out for the display. */
export function render(report: Report, format: DocumentFormat | undefined, display: Display): string {
  if (format === undefined) return renderText(report, display);
  return format === "html" ? renderHtml(report) : renderMarkdown(report);
}
