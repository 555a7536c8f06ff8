// The blocks that the reports of `replay` and `tune` share.
import type { Patch } from "../../api/hpa-health.ts";
import { formatShare } from "../../common/phrases.ts";
import { type Block, paragraph } from "../blocks/block.ts";
import { present } from "./sentences/consequences.ts";

/** A paragraph for each of the texts that apply. */
export function paragraphs(...texts: readonly (string | false | undefined)[]): Block[] {
  return present(...texts).map((text) => paragraph(text));
}

export function warningBlocks(warnings: readonly string[]): Block[] {
  return warnings.map((warning) => paragraph(warning, { text: "Warning:", colour: "red" }));
}

export function orderText(patches: readonly Patch[]): string | undefined {
  return patches.length > 1 ? "Apply both patches, in this order. The first is harmless alone." : undefined;
}

export function fitText(fit: { readonly meanError: number } | undefined): string | undefined {
  return fit && `The replay differs from the recorded replicas by ${formatShare(fit.meanError)}.`;
}
