// `plan` for programs. Its schema decides which fields are public.
import { PLAN_REPORT } from "../../api/reports/plan.ts";
import type { Plan } from "../../commands/plan/plan.ts";
import { formatJson } from "../object-list.ts";
import { notesOf } from "./words.ts";

export function planJson(plan: Plan): string {
  const items = plan.items.map((item) => ({
    ...item,
    ...item.outcome,
    file: item.place?.file,
    hours: item.outcome?.contrast.span.hours,
    notes: notesOf(item),
  }));
  const errors = plan.errors.map(({ message }) => message);
  return formatJson(PLAN_REPORT, { kind: "PlanReport", ...plan, items, errors });
}
