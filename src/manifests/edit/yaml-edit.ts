// Makes changes in YAML or JSON by replacing characters. Printing the document again would reformat it.
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type Pair,
  type ParsedNode,
  parseAllDocuments,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import {
  type Assignment,
  fieldAt,
  formatPath,
  isCollection as isNested,
  type Path,
  withAssignments,
} from "../../changes/fields.ts";
import { Unplaceable } from "./unplaceable.ts";
import {
  blockLines,
  columnAt,
  DEFAULT_STYLE,
  flowText,
  inQuotesOf,
  lineStart,
  type Style,
  styleOf,
} from "./yaml-style.ts";

type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;
type Item = Pair<ParsedNode, ParsedNode | null> | ParsedNode;

/** Where a path leaves the document: at an item of a collection, or at one that it lacks. */
interface Spot {
  readonly parent: Collection;
  /** -1 for an item that is not there. */
  readonly index: number;
  readonly step: string | number;
  readonly rest: Path;
  /** The spot of `parent` itself. */
  readonly outer?: Spot;
}

/** Characters to replace. */
interface Splice {
  readonly start: number;
  readonly end: number;
  readonly written: string;
}

/**
 * The first step of a path is the number of the document, among those that are not empty. Each change is worked out on
 * the text as it is given, so changes that touch one another come out wrong, and the caller has to check the result.
 */
export function editYaml(text: string, changes: readonly Assignment[]): string {
  const documents = documentsIn(text);
  if (documents.length === 0) return withFirstDocument(text, fieldAt(withAssignments([{}], changes), [0]));
  const prepared = new Map<Document.Parsed, Prepared>();
  const splices = changes.map(({ path: [number, ...path], to }) => {
    const document = documents[Number(number)];
    if (!document) throw new Unplaceable("a document is not where it was expected.");
    const own = prepared.get(document) ?? { document, style: styleOf(text, document), aliased: aliasesIn(document) };
    prepared.set(document, own);
    return { ...spliceFor(text, own, { path, to }), depth: path.length };
  });
  // At the end of a block, a new key of an inner mapping comes before one of the outer.
  splices.sort((a, b) => a.start - b.start || b.depth - a.depth);
  const pieces = splices.map(({ start, written }, index) => text.slice(splices[index - 1]?.end ?? 0, start) + written);
  return pieces.join("") + text.slice(splices.at(-1)?.end ?? 0);
}

interface Prepared {
  readonly document: Document.Parsed;
  readonly style: Style;
  /** The anchors that are in use. */
  readonly aliased: ReadonlySet<string>;
}

function aliasesIn(document: Document.Parsed): Set<string> {
  const aliased = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliased.add(source) });
  return aliased;
}

function spliceFor(text: string, { document, style, aliased }: Prepared, { path, to }: Assignment): Splice {
  const spot = spotOf(document, aliased, path);
  // Kubernetes is more lenient. Past such a place the parser may overlook a key, which would then be added twice.
  const [error] = document.errors;
  if (error && spot.index < 0) {
    const [cause] = error.message.split(":\n");
    throw new Unplaceable(`the YAML is not strict: ${cause}. Correct that, or make the change by hand.`);
  }
  const editor = new Editor(text, style, isWrittenAsJson(spot));
  if (to === undefined) return editor.remove(spot);
  const value = withAssignments(undefined, [{ path: spot.rest, to }]);
  return spot.index < 0 ? editor.add(spot, value) : editor.replace(spot, value);
}

export function documentsIn(text: string): Document.Parsed[] {
  const documents = parseAllDocuments(text, { keepSourceTokens: true, uniqueKeys: false });
  return documents.filter(({ contents }) => contents && !(isScalar(contents) && contents.value === null));
}

/** For a file that is empty, or has only comments. */
function withFirstDocument(text: string, value: unknown): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = blockLines(value, DEFAULT_STYLE).map((line) => line + newline);
  return text + (/(^\uFEFF?|\n)$/.test(text) ? "" : newline) + lines.join("");
}

function spotOf(document: Document.Parsed, aliased: ReadonlySet<string>, path: Path): Spot {
  const refuse = (depth: number, how: string): never => {
    throw new Unplaceable(`${formatPath(path.slice(0, depth))} ${how}. Write the value out, or change it by hand.`);
  };

  let spot: Spot | undefined;
  let node = document.contents;
  for (const [depth, step] of path.entries()) {
    if (!isCollection(node)) break;
    const parent = node as Collection;
    // The last value of a repeated key wins.
    const index = parent.items.findLastIndex((item: Item, at) => step === (isMap(parent) ? keyOf(item) : at));
    spot = { parent, index, step, rest: path.slice(depth + 1), outer: spot };
    node = valueOf(parent.items[index]);
    if (index < 0 && isMergedIn(document, parent, step))
      refuse(depth + 1, "comes from an alias, through a merge key (<<)");
    if (isAlias(node)) refuse(depth + 1, `is the alias *${node.source}, whose value stands in other places too`);
    if (node?.anchor && aliased.has(node.anchor))
      refuse(depth + 1, `has the anchor &${node.anchor}, whose aliases would change with it`);
  }
  if (!spot) throw new Unplaceable("it holds no mapping. Make the change by hand.");
  return spot;
}

function isMergedIn(document: Document.Parsed, map: unknown, key: unknown): boolean {
  if (!isMap(map)) return false;
  const merge: unknown = map.get("<<", true);
  return (isSeq(merge) ? merge.items : [merge])
    .map((source) => (isAlias(source) ? source.resolve(document) : source))
    .some((source) => isMap(source) && (source.has(key) || isMergedIn(document, source, key)));
}

function isWrittenAsJson({ parent, outer }: Spot): boolean {
  const [first] = parent.items;
  if (!isPair(first)) return outer ? isWrittenAsJson(outer) : parent.flow === true;
  return parent.flow === true && isScalar(first.key) && first.key.type === "QUOTE_DOUBLE";
}

function keyOf(item: Item): string | undefined {
  return isPair(item) && isScalar(item.key) ? String(item.key.value) : undefined;
}

function valueOf(item: Item | undefined): ParsedNode | null {
  return isPair(item) ? item.value : (item ?? null);
}

function isBlock(node: ParsedNode | null): node is Collection {
  return isCollection(node) && !node.flow;
}

function hasItems(value: unknown): boolean {
  return isNested(value) && Object.keys(value).length > 0;
}

/** Each method returns the characters to replace. */
class Editor {
  readonly #text: string;
  readonly #style: Style;
  readonly #isJson: boolean;

  constructor(text: string, style: Style, isJson: boolean) {
    this.#text = text;
    this.#style = style;
    this.#isJson = isJson;
  }

  replace(spot: Spot, value: unknown): Splice {
    const { parent, index } = spot;
    const old = valueOf(parent.items[index]);
    if (!old) throw new Unplaceable(`its key ${spot.step} has no colon. Add one.`);
    if (isScalar(old) && old.type === "BLOCK_LITERAL" && typeof value === "string") return this.#literal(old, value);
    const isFlowStaying = parent.flow || (isCollection(old) && old.flow && old.items.length > 0);
    if (isBlock(old) || (hasItems(value) && !isFlowStaying)) return this.#rewrite(spot, old, value);

    const [start] = old.range;
    const end = Math.max(start, this.#endOf(old));
    const written = inQuotesOf(old, value) ?? this.#flow(value, start);
    if (end > start) return this.#splice(start, end, written);
    return this.#splice(this.#endOf(old), this.#endOf(old), ` ${written}`);
  }

  add({ parent, step, outer }: Spot, value: unknown): Splice {
    const entry = isMap(parent) ? { [step]: value } : [value];
    const last = parent.items.length - 1;
    if (last < 0 && outer) return this.replace(outer, entry);
    if (last < 0) return this.#splice(parent.range[0], parent.range[1], this.#flow(entry, parent.range[0]));

    const start = this.#startOf(parent, last);
    const end = this.#endOf(parent.items[last]);
    const lineEnd = this.#lineEnd(end);
    if (!parent.flow) {
      const lines = this.#below(blockLines(entry, this.#style), columnAt(this.#text, parent.range[0]));
      return this.#splice(lineEnd, lineEnd, lines);
    }
    const key = isMap(parent) ? `${flowText(step, this.#isJson)}: ` : "";
    if (!this.#beginsLine(start)) {
      const isCompact = this.#isJson && !/[:,] /.test(this.#text.slice(parent.range[0], end));
      const written = isCompact ? `,${JSON.stringify(entry).slice(1, -1)}` : `, ${key}${flowText(value, this.#isJson)}`;
      return this.#splice(end, end, written);
    }
    // The new line goes below a comment on the last one, and keeps the habit of a comma at the end.
    const [tail = "", comma] = /^\s*(,)?\s*(#.*)?$/.exec(this.#text.slice(end, lineEnd)) ?? [];
    const line = this.#style.newline + this.#marginAt(start) + key + this.#flow(value, start);
    return this.#splice(end, end + tail.length, comma ? `${tail}${line},` : `,${tail}${line}`);
  }

  remove({ parent, index, rest, outer }: Spot): Splice {
    if (index < 0 || rest.length > 0) return this.#splice(0, 0, "");
    if (parent.items.length === 1) {
      const empty = isMap(parent) ? {} : [];
      return outer ? this.replace(outer, empty) : this.#splice(parent.range[0], this.#endOf(parent), "{}");
    }
    const start = this.#startOf(parent, index);
    const end = this.#endOf(parent.items[index]);
    const isLast = index === parent.items.length - 1;
    if (parent.flow && isLast) return this.#splice(this.#endOf(parent.items[index - 1]), end, "");
    if (parent.flow || !this.#beginsLine(start)) return this.#splice(start, this.#startOf(parent, index + 1), "");

    const from = lineStart(this.#text, start);
    const next = this.#text.indexOf("\n", end) + 1;
    if (next > 0) return this.#splice(this.#text[from] === "\uFEFF" ? from + 1 : from, next, "");
    return this.#splice(this.#lineEnd(from - this.#style.newline.length), this.#text.length, "");
  }

  /** A text in a literal block (`|`), such as a patch or a chart's values, keeps its header and its indentation. */
  #literal(old: ParsedNode, value: string): Splice {
    const start = this.#text.indexOf("\n", old.range[0]) + 1;
    const end = this.#endOf(old);
    const oldLines = this.#text.slice(start, end).split(/\r?\n/);
    const margin = /^ */.exec(oldLines.find((line) => line.trim() !== "") ?? "")?.[0] ?? "";
    const lines = value.trimEnd().split("\n");
    return this.#splice(start, end, lines.map((line) => line && margin + line).join(this.#style.newline));
  }

  /** Writes an item of a block collection anew, where its value comes to need lines of its own, or loses them. */
  #rewrite({ parent, index }: Spot, old: ParsedNode, value: unknown): Splice {
    const item = parent.items[index];
    const start = this.#startOf(parent, index);
    const column = columnAt(this.#text, parent.range[0]);
    const end = this.#endOf(old);
    if (!isPair(item)) {
      const [first = "", ...others] = blockLines([value], this.#style);
      return this.#splice(start, end, first + this.#below(others, column));
    }
    const afterColon = this.#text.indexOf(":", item.key.range[1]) + 1;
    const [first = "", ...others] = blockLines({ key: value }, this.#style);
    // A comment beside the key stays there.
    const [comment = ""] =
      /\s+#.*/.exec(this.#text.slice(isBlock(old) ? afterColon : end, this.#lineEnd(afterColon))) ?? [];
    const written = first.slice("key:".length) + comment + this.#below(others, column);
    return this.#splice(afterColon, this.#lineEnd(end), written);
  }

  /** JSON that is spread over lines stays so. */
  #flow(value: unknown, at: number): string {
    const step = /^[ \t]+/m.exec(this.#text)?.[0];
    if (!this.#isJson || !step || !/^\s*("[^"]*"\s*:\s*)?$/.test(this.#text.slice(lineStart(this.#text, at), at)))
      return flowText(value, this.#isJson);
    return JSON.stringify(value, null, step).replaceAll("\n", this.#style.newline + this.#marginAt(at));
  }

  #below(lines: readonly string[], column: number): string {
    return lines.map((line) => this.#style.newline + " ".repeat(column) + line).join("");
  }

  /** At its key, or its dash. */
  #startOf(parent: Collection, index: number): number {
    const item = parent.items[index];
    if (isPair(item)) return item.key.range[0];
    const tokens = parent.srcToken?.type === "block-seq" ? parent.srcToken.items.flatMap(({ start }) => start) : [];
    return tokens.filter(({ type }) => type === "seq-item-ind")[index]?.offset ?? item?.range[0] ?? parent.range[0];
  }

  /** After its last character, before any comment or line break. */
  #endOf(item: Item | undefined): number {
    const node = isPair(item) ? (item.value ?? item.key) : (item ?? null);
    if (isBlock(node)) return this.#endOf(node.items.at(-1));
    return this.#text.slice(0, node?.range[1]).trimEnd().length;
  }

  #lineEnd(offset: number): number {
    return offset + this.#text.slice(offset).search(/\r?\n|$/);
  }

  #beginsLine(offset: number): boolean {
    return this.#text.slice(lineStart(this.#text, offset), offset).trim() === "";
  }

  #marginAt(offset: number): string {
    return /^[ \t]*/.exec(this.#text.slice(lineStart(this.#text, offset)))?.[0] ?? "";
  }

  #splice(start: number, end: number, written: string): Splice {
    return { start, end, written };
  }
}
