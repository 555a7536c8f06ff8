import { loadAll, type LoadOptions, type State, YAMLException } from "js-yaml";
import { isMapping } from "../../common/mapping.ts";
import { FileError } from "../../common/place.ts";
import { KUBERNETES_SCHEMA } from "../../common/yaml-schema.ts";
import { isTemplate, isTemplateHole } from "./placeholders.ts";
import type { Source } from "../../disk/read-files.ts";
import { renderFirst } from "./render-advice.ts";

/** The most values that one file's aliases may stand for. */
const ALIAS_LIMIT = 1_000_000;

export interface Documents {
  readonly values: readonly unknown[];
  /** Where a mapping begins. Kept for those that a message may point at: objects and containers. */
  readonly lines: WeakMap<object, number>;
}

const parsed = new WeakMap<Source, Documents>();

/** Parses YAML, and with it JSON. A file that several builds include is parsed once. */
export function parseDocuments(source: Source): Documents {
  const documents = parsed.get(source) ?? parse(source);
  parsed.set(source, documents);
  return documents;
}

function parse({ file, text }: Source): Documents {
  const lines = new WeakMap<object, number>();
  const observers = [lineRecorder(lines), aliasLimiter(file), separatorChecker(file)];
  const options: LoadOptions & { maxTotalMergeKeys: number } = {
    schema: KUBERNETES_SCHEMA,
    // The last value of a repeated key wins, as in Kubernetes. Charts often repeat a label.
    json: true,
    // Merges are made of aliases, which have their own limit.
    maxTotalMergeKeys: -1,
    listener: (event, state) => {
      for (const observe of observers) observe(event, state as ParserState);
    },
  };
  // YAML lets every document begin with a byte order mark, and joining saved files leaves them there.
  const unmarked = text.replaceAll("\n\uFEFF", "\n");
  // yq writes a merge key as `!!merge <<:`, which js-yaml refuses as the first key of a mapping.
  const untagged = unmarked.replace(/^([ -]*)!!merge <<:/gm, "$1<<:");
  try {
    const values = loadAll(separateJsonValues(untagged), null, options);
    if (values.some(isTemplateHole))
      throw new FileError({ file, line: 1 }, `a document is {{ … }}. ${renderFirst(file)}`);
    return { values, lines };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // A bracket or quote left open is noticed only past the last line.
    const textLines = text.trimEnd().split(/\r\n?|\n/, error.mark.line + 1);
    const advice = isTemplate(text) ? renderFirst(file) : "Correct the syntax at or before that line.";
    throw new FileError({ file, line: textLines.length }, `${error.reason}. ${advice}`);
  }
}

/** kubectl takes JSON objects that follow one another, as jq prints them. This makes documents of them, line for line. */
function separateJsonValues(text: string): string {
  return /^\s*\{/.test(text) ? text.replace(/(\}\s*\n)\{/g, "$1--- {") : text;
}

interface ParserState extends State {
  /** 1 in a document's root node. */
  readonly depth: number;
}

/** Called as the parser opens and closes each node. */
type Observer = (event: "open" | "close", state: ParserState) => void;

function lineRecorder(lines: WeakMap<object, number>): Observer {
  // A node opens before the blank lines and comments that lead up to it, so its first child tells where it begins.
  const firstChildLines: (number | undefined)[] = [];
  return (event, state) => {
    const { depth, kind, line } = state;
    const result: unknown = state.result;
    if (event === "open") {
      firstChildLines[depth - 1] ??= line + 1;
      firstChildLines[depth] = undefined;
    } else if (kind === "mapping" && isMapping(result) && ("kind" in result || "spec" in result || "image" in result)) {
      lines.set(result, firstChildLines[depth] ?? line + 1);
    }
  };
}

function aliasLimiter(file: string): Observer {
  const sizes = new WeakMap<object, number>();
  const sizeOf = (value: unknown): number => {
    if (typeof value !== "object" || value === null) return 1;
    const size = sizes.get(value) ?? Object.values(value).reduce((sum: number, child) => sum + sizeOf(child), 1);
    sizes.set(value, size);
    return size;
  };
  let expanded = 0;
  let isLeaf = false;
  return (event, state) => {
    const isAlias = event === "close" && isLeaf && state.kind === null && state.result !== null;
    isLeaf = event === "open";
    if (isAlias) expanded += sizeOf(state.result);
    if (expanded > ALIAS_LIMIT) {
      const limit = ALIAS_LIMIT.toLocaleString("en");
      throw new FileError(
        { file, line: state.line + 1 },
        `aliases expand past the limit of ${limit} values. Use fewer.`,
      );
    }
  };
}

/** Files joined with `cat` or `>>` are one mapping, in which the last object would silently replace the others. */
function separatorChecker(file: string): Observer {
  let kinds = 0;
  return (event, state) => {
    if (state.depth === 1) kinds = 0;
    const isKindKey = state.depth === 2 && state.result === "kind" && state.input[state.position] === ":";
    if (event === "close" && isKindKey && ++kinds > 1) {
      throw new FileError(
        { file, line: state.line + 1 },
        `a second "kind" in one document. Put a --- line between objects.`,
      );
    }
  };
}
