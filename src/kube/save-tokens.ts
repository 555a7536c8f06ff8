// The one write to a kubeconfig. A provider may accept each refresh token only once, so kubectl would be locked out
// if the new one were not saved.
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { isScalar, parseDocument, visit } from "yaml";
import { encodedLike } from "../disk/encoding.ts";
import { type Rewrite, rewriteFiles, WriteFailed } from "../disk/replace-files.ts";
import type { OidcTokens } from "./connection.ts";
import { ConfigError } from "./errors.ts";

/** Throws if `saveTokens` would, so that no refresh token is spent whose successor could not be kept. */
export function checkSavable(file: string, refreshToken: string): Promise<void> {
  return rewrite(file, (present) => {
    if (present && withTokens(present, refreshToken, { refreshToken })) return undefined;
    throw new ConfigError(`cannot save new oidc tokens in ${file}; write its refresh-token as plain text`);
  });
}

/** If `spent` is no longer there, the user has logged in anew meanwhile, and that login stays. */
export function saveTokens(file: string, spent: string, renewed: OidcTokens): Promise<void> {
  return rewrite(file, (present) => present && withTokens(present, spent, renewed));
}

async function rewrite(file: string, change: Rewrite): Promise<void> {
  try {
    await rewriteFiles(new Map([[file, change]]));
  } catch (error) {
    throw error instanceof WriteFailed ? new ConfigError(`cannot save new oidc tokens: ${error.message}`) : error;
  }
}

/** The file with the tokens replaced where they stand, and every other byte as it was. Undefined without `spent`. */
function withTokens(bytes: Buffer, spent: string, { idToken, refreshToken }: OidcTokens): Buffer | undefined {
  const before = legacyHookDecode(bytes);
  const edits: { start: number; end: number; token: string }[] = [];
  // This parser does not accept a lone CR as a line break. Replacing it with LF keeps every position the same.
  visit(parseDocument(before.replace(/\r(?!\n)/g, "\n"), { schema: "failsafe" }), {
    Map(_, config) {
      if (config.get("refresh-token") !== spent) return;
      for (const [key, token] of Object.entries({ "id-token": idToken, "refresh-token": refreshToken })) {
        const node = config.get(key, true);
        const [start = 0, end = 0] = (isScalar(node) && node.range) || [];
        const written = before.slice(start, end).trimEnd();
        if (token && written) edits.push({ start, end: start + written.length, token });
      }
    },
  });
  if (edits.length === 0) return undefined;

  let after = before;
  for (const { start, end, token } of edits.toSorted((a, b) => b.start - a.start))
    after = after.slice(0, start) + JSON.stringify(token) + after.slice(end);
  return encodedLike(bytes, after);
}
