// The report of `tune`: one HPA's advice, or a fleet's overview with a page for each HPA.
import type { Review } from "../../commands/tuning/review.ts";
import { keyOf } from "../../common/object-key.ts";
import { count } from "../../common/phrases.ts";
import { onlyIn, paragraph, type Report, section } from "../blocks/block.ts";
import { adviceContent, type Detail } from "./advice-report.ts";
import { fleetBlocks, subpageId } from "./fleet.ts";

export function tuneReport(review: Review, detail: Detail): Report {
  const { items, groups } = review;
  const [only] = items;
  if (only && items.length === 1 && !groups) {
    const { title, blocks, notes } = adviceContent(only, detail);
    return { title: `Tuning of ${keyOf(only)}`, blocks: [onlyIn("terminal", section(title)), ...blocks], notes };
  }
  const subpages = items.map((item, index) => ({ id: subpageId(index), ...adviceContent(item, detail) }));
  // A terminal has no links to follow, so there the HPAs' pages come after the overview, and only on request.
  const appended = (detail === "full" ? subpages : []).flatMap(({ title, blocks, notes = [] }) => [
    section(title),
    ...blocks,
    ...notes.map((note) => paragraph(note, { text: "Note:", colour: "dim" })),
  ]);
  return {
    title: `Tuning of ${count(items.length, "HPA")}`,
    blocks: [...fleetBlocks(review), onlyIn("terminal", ...appended)],
    subpages,
  };
}
