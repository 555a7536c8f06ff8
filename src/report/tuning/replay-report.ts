// The report of `replay`.
import type { Replayed } from "../../commands/tuning/replay-hpa.ts";
import { keyOf } from "../../common/object-key.ts";
import { type Block, callout, fold, onlyIn, patchBlocks, type Report, section } from "../blocks/block.ts";
import { fitText, orderText, paragraphs, warningBlocks } from "./parts.ts";
import { replayWords } from "./sentences/replay.ts";
import { overloadTable, replayTable } from "./tables.ts";

export function replayReport(replayed: Replayed): Report {
  const { atRisk, isHarmful, fit, chart, factor } = replayed;
  const { summary, warnings, notes } = replayWords(replayed);
  const subject = keyOf(replayed) + (factor === 1 ? "" : `, with its load multiplied by ${factor}`);
  return {
    title: `Replay of ${subject}`,
    blocks: [
      onlyIn("terminal", section(subject)),
      callout([...warningBlocks(warnings), ...paragraphs(...summary)], atRisk || isHarmful),
      ...paragraphs(fitText(fit)),
      { kind: "figure", chart },
      ...overloadTable(replayed),
      replayTable(replayed),
      ...proposalBlocks(replayed),
    ],
    notes: notes.filter((note) => !warnings.includes(note)),
  };
}

function proposalBlocks({ proposed, isHarmful, destination }: Replayed): Block[] {
  if (!proposed) return [];
  const { changes, patches } = proposed;
  const title = `${isHarmful ? "not advised" : "proposed"}: ${changes.join("; ") || "the same as today"}`;
  const body = [...paragraphs(orderText(patches)), ...patches.flatMap((patch) => patchBlocks(patch, destination))];
  return [section(title, isHarmful && body.length > 0 ? [fold("Show the harmful patch anyway", body)] : body)];
}
