// kubectl's built-in `oidc` auth provider. The client library's fails on every expired token.
import { readFileSync, writeFileSync } from "node:fs";
import { type OidcLogin, readPem } from "./connection.ts";
import { fetchText, type TextRequest } from "./fetch-text.ts";

export interface OidcTokens {
  readonly idToken?: string;
  readonly refreshToken?: string;
}

const LIMITS = { timeoutMs: 30_000, maxBytes: 2 ** 20 };
/** As in client-go: a token that is about to expire might do so on its way. */
const EXPIRY_MARGIN_MS = 10_000;

/** The tokens as they are while the ID token is valid, and otherwise new ones. */
export async function validTokens(login: OidcLogin, tokens: OidcTokens): Promise<OidcTokens> {
  if (expiryOf(tokens.idToken) > Date.now() + EXPIRY_MARGIN_MS) return tokens;
  const { issuer, clientId, clientSecret } = login;
  if (!tokens.refreshToken || !issuer || !clientId)
    throw new Error("its oidc token has expired, and cannot be refreshed");

  const ca = readPem("identity provider's certificate authority", login.ca);
  const { token_endpoint: endpoint = "" } = await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`, {
    ca,
  });
  const form = { grant_type: "refresh_token", refresh_token: tokens.refreshToken };
  const basic = Buffer.from(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret ?? "")}`).toString(
    "base64",
  );
  // Providers differ in where they want the client's name, and Go too tries one way and then the other.
  const answer = await ask(endpoint, { ca, form, headers: { Authorization: `Basic ${basic}` } }).catch(() =>
    ask(endpoint, { ca, form: { ...form, client_id: clientId, ...(clientSecret && { client_secret: clientSecret }) } }),
  );
  if (!answer.id_token) throw new Error("its identity provider gave no new id_token");
  const renewed = { idToken: answer.id_token, refreshToken: answer.refresh_token ?? tokens.refreshToken };
  save(login.file, tokens, renewed);
  return renewed;
}

async function ask(
  address: string,
  request: Partial<TextRequest>,
): Promise<Readonly<Record<string, string | undefined>>> {
  if (!URL.canParse(address)) throw new Error("its identity provider has no valid address");
  const { code, text } = await fetchText(new URL(address), { ...LIMITS, ...request });
  if (code !== 200) throw new Error(`its oidc token has expired, and the identity provider answered HTTP ${code}`);
  try {
    return JSON.parse(text) as Record<string, string>;
  } catch {
    throw new Error("its identity provider did not answer in JSON");
  }
}

function expiryOf(idToken = ""): number {
  try {
    return (JSON.parse(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString()) as { exp: number }).exp * 1000;
  } catch {
    return 0;
  }
}

/**
 * A provider may accept each refresh token only once, so kubectl would be locked out if the new one were not saved.
 * The tokens are replaced where they stand, which leaves the rest of the file as it is.
 */
function save(file: string, before: OidcTokens, after: OidcTokens): void {
  let content = readFileSync(file, "utf8");
  for (const [key, name] of [
    ["idToken", "id-token"],
    ["refreshToken", "refresh-token"],
  ] as const) {
    const [old, renewed] = [before[key], after[key]];
    if (!old || !renewed) continue;
    content = content.replace(
      new RegExp(`(${name}["']?\\s*:\\s*)("[^"]*"|'[^']*'|[^\\s,}]+)`, "g"),
      (whole, lead: string, value: string) =>
        value.replace(/^["']|["']$/g, "") === old ? lead + JSON.stringify(renewed) : whole,
    );
  }
  try {
    writeFileSync(file, content);
  } catch (error) {
    throw new Error(`its new oidc tokens could not be saved in ${file} (${(error as NodeJS.ErrnoException).code})`);
  }
}
