// What may be in something that could not be read or rendered, which decides how much its loss matters.
import { basename, dirname, resolve } from "node:path";
import { namesKind } from "../../cluster/target-ref.ts";
import type { UsageError } from "../../common/errors.ts";
import { isWithin } from "../../disk/read-files.ts";
import { hasPlaceholder, isTemplate } from "./placeholders.ts";

/** An object that is looked for. Without a scope, the question is asked for the whole repository. */
export interface Sought {
  readonly kind: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly scope?: string;
}

export interface Skipped {
  readonly file: string;
  readonly error: UsageError;
  /** A template is expected not to parse, and a remote chart is not an error. Only a broken file is the user's mistake. */
  readonly cause: "broken" | "template" | "unavailable";
  readonly mayHoldAutoscaler: boolean;
  mayHold(sought: Sought): boolean;
}

/** These apply to a whole namespace, so a chart for one application is not expected to contain them. */
export const POLICY_KINDS = ["LimitRange", "ResourceQuota"];

/** Files whose text gives the clues. Without `text`, they may hold anything. */
export function skippedText(file: string, error: UsageError, text?: string, cause?: Skipped["cause"]): Skipped {
  if (text === undefined)
    return { file, error, cause: cause ?? "broken", mayHoldAutoscaler: true, mayHold: () => true };
  cause ??= isTemplate(text) ? "template" : "broken";
  const kinds = new Set(
    Array.from(text.matchAll(/\bkind["']?[ \t]*:[ \t]*["']?(\w+|[{$<])/g), ([, kind = ""]) => kind),
  );
  // A template may fill in the kind.
  const hasOpenKind = ["{", "$", "<"].some((mark) => kinds.has(mark));
  const deploysMore = /\b((helm|kustomize)\.toolkit\.fluxcd\.io\/|kind: *Application(Set)?\b|helmCharts:)/.test(text);
  // A link to nowhere, or a template that only includes another, has nothing but its name to go by.
  const isBlank = kinds.size === 0 && (cause === "template" || text === "");
  const fileName = isBlank ? basename(file).toLowerCase().replace(/[-_]/g, "") : "";
  return {
    file,
    error,
    cause,
    mayHoldAutoscaler:
      kinds.has("HorizontalPodAutoscaler") ||
      kinds.has("ScaledObject") ||
      deploysMore ||
      (hasOpenKind && /^[ \t]*scaleTargetRef:[ \t]*$/m.test(text)) ||
      /hpa|autoscal|scaledobject/.test(fileName),
    mayHold({ kind, name = "" }) {
      if (fileName.includes(kind.toLowerCase()) || (deploysMore && !POLICY_KINDS.includes(kind))) return true;
      const hasKind = hasOpenKind || [...kinds].some((written) => namesKind(kind, written));
      return hasKind && (text.includes(name) || hasPlaceholder(text));
    },
  };
}

/** A chart, a base or a repository that we never saw. It deploys to `namespace`, if that is known. */
export function skippedContent(
  file: string,
  error: UsageError,
  where: { readonly namespace?: string; readonly scope: string; readonly mayHoldAutoscaler?: boolean },
): Skipped {
  return {
    file,
    error,
    cause: "unavailable",
    mayHoldAutoscaler: where.mayHoldAutoscaler ?? true,
    mayHold({ kind, namespace, scope }) {
      if (POLICY_KINDS.includes(kind)) return false;
      if (where.namespace !== undefined && namespace !== undefined) return where.namespace === namespace;
      // Otherwise it applies to the build that declares it, and to the plain files beside the one that does.
      return (
        scope === undefined || isWithin(scope, where.scope) || dirname(resolve(scope)) === resolve(where.scope, "../..")
      );
    },
  };
}
