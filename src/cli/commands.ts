import type { Command } from "commander";
import { registerCheck } from "./check-command.ts";
import { registerExplain } from "./explain-command.ts";
import { registerFix } from "./fix-command.ts";
import { registerHeadroom } from "./headroom-command.ts";
import { registerPlan } from "./plan-command.ts";
import { registerTuning } from "./tuning-commands.ts";

/** All but `run`. */
export function registerCommands(program: Command): void {
  registerCheck(program);
  registerExplain(program);
  registerTuning(program);
  registerHeadroom(program);
  registerFix(program);
  registerPlan(program);
}
