import { isMainThread } from "node:worker_threads";
import { Command, CommanderError } from "commander";
import { messageOf } from "../common/errors.ts";
import { printError } from "./print.ts";
import { registerRun } from "./run-command.ts";
import packageJson from "../../package.json" with { type: "json" };

const EXIT_CALL_FAILED = 2;

// A reader such as `head` may leave early. That is no error, and the exit code stays the verdict's.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    if (stream === process.stdout) printError(`cannot write the output: ${error.message}`);
    process.exit(EXIT_CALL_FAILED);
  });
}

const program = new Command("hpa-health")
  .description("Names the root cause and the fix for every HorizontalPodAutoscaler that is not following its load.")
  .version(packageJson.version)
  .addHelpText(
    "after",
    `
Examples:
  hpa-health check -A               every HPA of the cluster, worst first
  hpa-health explain web -n shop    why one HPA does what it does
  hpa-health check -f manifests/    the same diagnosis without a cluster
  hpa-health fix -f manifests/      the patches, as a diff of the files
  hpa-health tune web -n shop       the settings that would have done better
  hpa-health headroom --factor 3    which HPAs will not hold that much load
  hpa-health plan -f manifests/     what a change would have done on the past`,
  )
  .exitOverride()
  .configureOutput({
    outputError: (text) =>
      printError(
        `${text
          .replace(/^error: /, "")
          .trim()
          .replace(/\.$/, "")}. See --help.`,
      ),
  });

// kubectl takes -o=json as -o json.
const args = process.argv.slice(2).flatMap((arg) => (/^-[a-z]=/.test(arg) ? [arg.slice(0, 2), arg.slice(3)] : arg));

async function runCommand(): Promise<void> {
  // The operator would hold the other commands' code in memory for as long as it runs.
  if (args[0] !== "run") (await import("./commands.ts")).registerCommands(program);
  registerRun(program);
  await program.parseAsync(args, { from: "user" });
}

try {
  // `tune -A` starts this same file as its worker threads.
  if (isMainThread) await runCommand();
  else (await import("../commands/tuning/pool.ts")).serveTuning();
} catch (error) {
  // Commander has printed its own error, help or version by now.
  if (!(error instanceof CommanderError)) printError(messageOf(error));
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_CALL_FAILED;
}
