// `plan` for people. As Markdown it is a comment on a pull request, so it is short and the worst comes first.
import type { Plan, PlanItem } from "../../commands/plan/plan.ts";
import type { PlanVerdict } from "../../tuning/plan/verdict.ts";
import { type Block, onlyIn, paragraph, type Report, section } from "../blocks/block.ts";
import type { Label } from "../terminal.ts";
import { evidenceText, nameText, overloadText, reasonsText, savingText, summaryText } from "./words.ts";

const COLOURS: Readonly<Record<PlanVerdict, Label["colour"]>> = {
  Harmful: "red",
  Untried: "yellow",
  CannotTell: "yellow",
  Safe: "green",
};

export function planDocument(plan: Plan): Report {
  const { context, items, notes, errors } = plan;
  const summary = summaryText(plan);
  return {
    title: `Autoscaling plan: ${summary}`,
    context,
    errors: errors.map(({ message }) => message),
    blocks: [...items.map(itemSection), onlyIn("terminal", paragraph(summary))],
    notes,
  };
}

function itemSection(item: PlanItem): Block {
  const { verdict, changes, warnings, outcome } = item;
  const facts = [
    { name: "Change", text: changes.join("; ") },
    ...(outcome
      ? [
          { name: "Cost", text: savingText(outcome) },
          { name: outcome.after.waitP95Seconds === undefined ? "Overload" : "Waits", text: overloadText(outcome) },
          { name: "Based on", text: evidenceText(outcome, item) },
        ]
      : []),
  ];
  const blocks: Block[] = [
    ...warnings.map((warning) => paragraph(warning, { text: "Warning:", colour: "yellow" })),
    ...reasonsText(item).map((reason) => paragraph(reason)),
    { kind: "list", items: facts },
    ...(outcome && verdict !== "Safe" ? [{ kind: "figure", chart: outcome.chart } as const] : []),
  ];
  return section(nameText(item), blocks, { text: verdict, colour: COLOURS[verdict] });
}
