// The parts of a column's header.

const BRACKETED = /[([]([^)\]]*)[)\]]/g;
/** A PromQL query, which Grafana uses as a column's header. Its brackets hold no unit. */
const QUERY = /\{|\([^)]*[([]|^(sum|avg|max|min|count)( by)? ?\(/;

export function isQuery(header: string): boolean {
  return QUERY.test(header);
}

/** In lower case, with spaces between: `cpuMillicores` and `CPU_millicores` are both "cpu millicores". */
export function wordsOf(text: string): string {
  return text
    .replace(/([a-z]{2})([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[%/]/g, " $& ")
    .replace(/[^\p{L}\d%/]+/gu, " ")
    .trim();
}

export function bracketedIn(header: string): string[] {
  return Array.from(header.matchAll(BRACKETED), ([, inside = ""]) => inside);
}

export function withoutBrackets(header: string): string {
  return header.replace(BRACKETED, " ");
}
