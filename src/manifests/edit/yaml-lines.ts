// Finds where a field is written.
import { isMap, isNode, isScalar, isSeq, type Node } from "yaml";
import type { Path } from "../../changes/fields.ts";
import type { Source } from "../../disk/read-files.ts";
import { documentsIn } from "./yaml-edit.ts";

const parsed = new WeakMap<Source, readonly unknown[]>();

/** From 1. Where the path leaves the document, it is the line of the last key that is there. */
export function lineOf(source: Source, [number, ...path]: Path): number {
  const documents = parsed.get(source) ?? documentsIn(source.text).map(({ contents }) => contents);
  parsed.set(source, documents);
  const lineAt = (start: Node | undefined): number => source.text.slice(0, start?.range?.[0] ?? 0).split("\n").length;

  let node = documents[Number(number)];
  let start = isNode(node) ? node : undefined;
  for (const step of path) {
    if (isScalar(node) && node.type === "BLOCK_LITERAL") return lineAt(node) + 1 + Number(step);
    const pair = isMap(node)
      ? node.items.findLast(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const next = pair?.key ?? node;
    if (!isNode(next)) break;
    start = next;
  }
  return lineAt(start);
}
