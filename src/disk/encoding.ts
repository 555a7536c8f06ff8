import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

export const BYTE_ORDER_MARK = "\uFEFF";

export function hasByteOrderMark(bytes: Buffer): boolean {
  return getBOMEncoding(bytes) !== null;
}

/** The text in the encoding that the original's byte order mark names, and else in UTF-8. */
export function encodedLike(original: Buffer | undefined, text: string): Buffer {
  const encoding = original && getBOMEncoding(original);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(BYTE_ORDER_MARK + text, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
