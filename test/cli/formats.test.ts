// One report, in each of its formats.
import { describe, expect, it } from "vitest";
import { callout, fold, onlyIn, paragraph, type Report, section, table } from "../../src/report/blocks/block.ts";
import { blocksHtml } from "../../src/report/blocks/html-blocks.ts";
import { renderMarkdown } from "../../src/report/blocks/markdown.ts";
import { renderText } from "../../src/report/blocks/text.ts";
import { checkReport } from "../../src/report/check-report.ts";
import { hpaHealth, SHOP } from "./program.ts";

const DISPLAY = { width: 200, colour: false };
const formatsOf = (report: Report) => ({
  text: renderText(report, DISPLAY),
  markdown: renderMarkdown(report),
  html: blocksHtml(report.blocks, 2),
});

it("keeps text as text in every kind of block", () => {
  const name = "<img src=x>[a](b)\u001b[2J";
  const blocks: Report["blocks"] = [
    section(name, [paragraph(name)]),
    callout([paragraph(name)]),
    fold(name, [{ kind: "list", items: [{ name, text: name, link: `"${name}` }] }]),
    table([[name], [name]], { caption: name, legend: name }),
    { kind: "tiles", tiles: [{ figure: name, meaning: name }] },
  ];
  const { text, markdown, html } = formatsOf({ title: name, context: name, notes: [name], errors: [name], blocks });
  expect(text).toContain("<img src=x>[a](b) [2J");
  expect(text + markdown + html).not.toContain("\u001b");
  expect(markdown).not.toMatch(/(?<!\\)[<[]/);
  expect(html).not.toMatch(/<img|""/);
});

it("shows a block only in its medium", () => {
  const blocks = [onlyIn("terminal", paragraph("for a terminal")), onlyIn("document", paragraph("for a document"))];
  const shown = Object.values(formatsOf({ title: "", blocks })).map((one) => one.match(/for a \w+/g));
  expect(shown).toEqual([["for a terminal"], ["for a document"], ["for a document"]]);
});

it("names a cause that several HPAs share once, in every format", () => {
  const [reason, message] = ["MetricsAPIMissing", "the cluster has no metrics API"];
  const findings = [{ reason, severity: "critical", message, fix: "Install metrics-server." }];
  const results: any[] = ["a", "b", "c"].map((name) => ({
    snapshot: { hpa: { namespace: "shop", name } },
    verdict: { status: { state: "Failing", reason, message, findings } },
  }));
  const formats = formatsOf(checkReport({ results, notes: [], errors: [] }));
  for (const report of Object.values(formats)) {
    expect(report).toContain("3 HPAs: MetricsAPIMissing (shop/a, shop/b and 1 more)");
    expect(report.match(/Install metrics-server/g)).toHaveLength(1);
  }
  expect(formats.markdown).toContain("| shop/c | Failing | MetricsAPIMissing |");
});

describe.concurrent.each([["check"], ["headroom", "--factor=2"]])("%s -o html", (...command) => {
  it("exits as the text does, and has the errors in the page", async () => {
    const input = `${SHOP}\n---\nkind: HorizontalPodAutoscaler\nspec: [`;
    const [text, html] = await Promise.all(
      [[], ["-o=html"]].map((format) => hpaHealth([...command, "-f=-", ...format], { input })),
    );
    expect(text!.stderr).toMatch(/^hpa-health: <stdin>:\d+/);
    expect(html).toMatchObject({ code: text!.code, stderr: "" });
    expect(html!.stdout).toMatch(/^<!doctype html>[^]*Error:<\/b> &#60;stdin&#62;:\d+/);
  });
});
