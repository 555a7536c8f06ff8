// One file that needs no network. Its policy lets nothing be fetched, and no script run but its own.
import { createHash } from "node:crypto";
import type { Section, TuningDocument } from "./document.ts";
import type { Fleet } from "./fleet.ts";
import { text } from "./html/markup.ts";
import { overviewHtml, rowId, sectionId } from "./html/overview.ts";
import { sectionHtml } from "./html/section.ts";

/** browser/page.ts and page.css, with uPlot. scripts/build.mjs puts them in. */
declare const REPORT_PAGE: { readonly script: string; readonly style: string };

export function tuningHtml({ title: subject, context, fleet, sections }: TuningDocument): string {
  const title = context === undefined ? subject : `${subject}, in context ${context}`;
  const { script, style } = REPORT_PAGE;
  const hash = createHash("sha256").update(script).digest("base64");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<title>${text(title)}</title>
<style>${style}</style>
</head>
<body>
<main>
${fleet ? fleetHtml(title, fleet, sections) : `<h1>${text(title)}</h1>\n${sections.map(sectionHtml).join("")}`}
<footer>Made by hpa-health, which never applies a patch. Charts by uPlot, © Leon Sorokin, MIT licence.</footer>
</main>
<script>${script}</script>
</body>
</html>
`;
}

function fleetHtml(title: string, fleet: Fleet, sections: readonly Section[]): string {
  const details = sections.map(
    (section, index) => `<section id="${sectionId(index)}" tabindex="-1">
<a class="back" href="#${rowId(index)}">← All HPAs</a>
<h1>${text(section.title)}</h1>
${sectionHtml(section)}
</section>`,
  );
  return `<div class="overview"><h1>${text(title)}</h1>\n${overviewHtml(fleet)}</div>\n${details.join("\n")}`;
}
