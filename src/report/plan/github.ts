// `plan` as annotations on a pull request, each at its autoscaler's manifest.
import type { Plan, PlanItem } from "../../commands/plan/plan.ts";
import type { PlanVerdict } from "../../tuning/plan/verdict.ts";
import { inFile } from "../annotations.ts";
import { workflowCommand } from "../github.ts";
import { nameText, reasonsText, savingText, summaryText } from "./words.ts";

const COMMANDS: Readonly<Record<PlanVerdict, string>> = {
  Harmful: "error",
  Untried: "warning",
  CannotTell: "warning",
  Safe: "notice",
};

export function planGithub(plan: Plan): string {
  return [
    ...plan.items.map((item) =>
      workflowCommand(COMMANDS[item.verdict], item.verdict, annotationText(item), inFile(item.place)),
    ),
    ...plan.errors.map(({ message, place }) => workflowCommand("error", "hpa-health", message, inFile(place))),
    ...plan.notes.map((note) => workflowCommand("notice", "hpa-health", note)),
    `${summaryText(plan)}\n`,
  ].join("");
}

function annotationText(item: PlanItem): string {
  const { changes, warnings, outcome } = item;
  const cost = outcome ? [savingText(outcome)] : [];
  return [`${nameText(item)}: ${changes.join("; ")}.`, ...warnings, ...reasonsText(item), ...cost].join(" ");
}
