/** The most characters of a cluster's own text that one quotation keeps. */
const QUOTE_LIMIT = 300;

/** One line that is safe for a terminal or a log: no control, bidirectional or other invisible characters. */
export function plainText(text: string, limit = QUOTE_LIMIT): string {
  const plain = text.replace(/[\p{Cc}\p{Cf}\p{Cs}\s]+/gu, " ").trim();
  return plain.length <= limit ? plain : `${plain.slice(0, limit - 1).replace(/\p{Cs}$/u, "")}…`;
}
