// One file that needs no network. Its policy lets nothing be fetched, and no script run but its own.
import { createHash } from "node:crypto";
import { type Content, paragraph, type Report, type Subpage } from "./block.ts";
import { blocksHtml, rowId, htmlText } from "./html-blocks.ts";

/** browser/page.ts and page.css, with uPlot. scripts/build.mjs puts them in. */
declare const REPORT_PAGE: { readonly script: string; readonly style: string };

export function renderHtml(report: Report): string {
  const { context, errors = [], subpages = [] } = report;
  const title = context === undefined ? report.title : `${report.title}, in context ${context}`;
  const errorBlocks = errors.map((error) => paragraph(error, { text: "Error:", colour: "red" }));
  const { script, style } = REPORT_PAGE;
  const hash = createHash("sha256").update(script).digest("base64");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<title>${htmlText(title)}</title>
<style>${style}</style>
</head>
<body>
<main>
<div${subpages.length > 0 ? ' class="overview"' : ""}>
${contentHtml({ ...report, title, blocks: [...errorBlocks, ...report.blocks] })}
</div>
${subpages.map(subpageHtml).join("\n")}
<footer>Made by hpa-health, which never applies a patch. Charts by uPlot, © Leon Sorokin, MIT licence.</footer>
</main>
<script>${script}</script>
</body>
</html>
`;
}

/** The style sheet shows the one that the address names in place of the overview, which needs no script. */
function subpageHtml(subpage: Subpage): string {
  return `<section id="${htmlText(subpage.id)}" tabindex="-1">
<a class="back" href="#${htmlText(rowId(subpage.id))}">← All HPAs</a>
${contentHtml(subpage)}
</section>`;
}

function contentHtml({ title, blocks, notes = [] }: Content): string {
  const items = notes.map((note) => `<li>${htmlText(note)}</li>`).join("");
  return `<h1>${htmlText(title)}</h1>\n${blocksHtml(blocks, 2)}${items && `<h2>Notes</h2><ul class="notes">${items}</ul>`}`;
}
