// SARIF 2.1.0, which code scanning reads.
import { createHash } from "node:crypto";
import { isAbsolute, normalize, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Severity } from "../api/reasons.ts";
import { distinct } from "../common/phrases.ts";
import type { Place } from "../common/place.ts";
import { plainText } from "../common/plain-text.ts";
import type { CheckResult } from "../commands/check/check.ts";
import { annotationsOf, inFile } from "./annotations.ts";

export interface Tool {
  readonly version: string;
  /** Markdown, by reason. */
  readonly runbooks: Readonly<Record<string, string | undefined>>;
}

const LEVELS: Readonly<Record<Severity, string>> = { critical: "error", warning: "warning", info: "note" };

/** What keeps code scanning from taking the log, although it is valid SARIF. */
export function sarifNotes({ results }: CheckResult, attributeTo?: string): string[] {
  return annotationsOf(results, attributeTo).every(({ place }) => place)
    ? []
    : [
        "GitHub's code scanning refuses a log with a result that has no file, as from standard input or a cluster. Name a file of the repository with --attribute-to.",
      ];
}

export function formatSarif(
  { context, results, notes, errors }: CheckResult,
  { version, runbooks }: Tool,
  attributeTo?: string,
): string {
  const annotations = annotationsOf(results, attributeTo);
  const reasons = distinct(annotations.map(({ reason }) => reason));
  const rules = reasons.map((id) => {
    const runbook = runbooks[id] ?? id;
    const meaning = /^## Meaning\n+(.*?\.)\s/ms.exec(runbook)?.[1] ?? id;
    return {
      id,
      shortDescription: { text: id },
      fullDescription: { text: meaning },
      help: { text: runbook, markdown: runbook },
    };
  });
  const seen = new Map<string, number>();
  const hasBaseline = results.some(({ inBaseline }) => inBaseline);
  const run = {
    tool: { driver: { name: "hpa-health", version, rules } },
    properties: context === undefined ? undefined : { context },
    invocations: [
      {
        executionSuccessful: errors.length === 0,
        toolExecutionNotifications: [
          ...errors.map(({ message, place }) => ({
            level: "error",
            message: messageOf(message),
            locations: place && inFile(place) && [{ physicalLocation: physical(place) }],
          })),
          ...notes.map((note) => ({ level: "note", message: messageOf(note) })),
        ],
      },
    ],
    results: annotations.map(({ hpa, reason, severity, text, place, inBaseline }) => {
      // Neither the line nor the wording counts, so that an alert outlives edits around it.
      const fingerprint = createHash("sha256")
        .update(JSON.stringify([hpa, reason, place && uriOf(place.file)]))
        .digest("hex");
      seen.set(fingerprint, (seen.get(fingerprint) ?? 0) + 1);
      const identity = `${fingerprint}:${seen.get(fingerprint)}`;
      return {
        ruleId: reason,
        ruleIndex: reasons.indexOf(reason),
        level: LEVELS[severity],
        message: messageOf(text),
        locations: [
          {
            physicalLocation: place && physical(place),
            logicalLocations: [{ fullyQualifiedName: hpa, kind: "resource" }],
          },
        ],
        // GitHub reads only the second. Left to itself it hashes the line, which all HPAs of one template share.
        partialFingerprints: { "hpaHealth/v1": identity, primaryLocationLineHash: identity },
        baselineState: hasBaseline ? (inBaseline ? "unchanged" : "new") : undefined,
      };
    }),
  };
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }, null, 2)}\n`;
}

/** In SARIF's plain text, brackets make a link and braces a placeholder. */
function messageOf(text: string): { text: string } {
  return {
    text: plainText(text, Infinity)
      .replace(/[\\[\]]/g, "\\$&")
      .replace(/[{}]/g, "$&$&"),
  };
}

function physical({ file, line }: Place): object {
  return { artifactLocation: { uri: uriOf(file) }, region: { startLine: line } };
}

function uriOf(file: string): string {
  if (isAbsolute(file)) return pathToFileURL(file).href;
  return normalize(file)
    .split(sep)
    .map((step) => encodeURIComponent(plainText(step)))
    .join("/");
}
