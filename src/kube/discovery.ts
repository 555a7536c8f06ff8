import type { V1APIGroup, V1APIResourceList, VersionInfo } from "@kubernetes/client-node";
import type { Api } from "./client.ts";
import { hasCode } from "./errors.ts";
import type { Raw } from "./raw.ts";
import { isPathSegment, joinPath, type ApiResource } from "./resource.ts";

export interface ServedKind extends ApiResource {
  readonly kind: string;
  readonly scalable: boolean;
}

const REFRESH_AFTER_MS = 30_000;
const TIMEOUT_MS = 10_000;

/** Which kinds a server has, read a group at a time. */
export class Discovery {
  readonly #api: Api;
  readonly #groups = new Map<string, Promise<readonly ServedKind[]>>();

  constructor(api: Api) {
    this.#api = api;
  }

  /** Once for each version that serves it, the preferred one first. Empty if there is no such group. */
  kindsOf(group: string): Promise<readonly ServedKind[]> {
    let kinds = this.#groups.get(group);
    if (!kinds) {
      kinds = this.#read(group);
      this.#groups.set(group, kinds);
      const forget = (): boolean => this.#groups.delete(group);
      kinds.then(() => setTimeout(forget, REFRESH_AFTER_MS).unref(), forget);
    }
    return kinds;
  }

  async #read(group: string): Promise<ServedKind[]> {
    const kinds: ServedKind[] = [];
    for (const version of await this.#versionsOf(group)) {
      const list = await this.#get<Raw<V1APIResourceList>>(group === "" ? ["api", version] : ["apis", group, version]);
      const resources = list?.resources ?? [];
      const names = new Set(resources.map(({ name }) => name));
      for (const { name = "", kind = "" } of resources) {
        if (!name.includes("/"))
          kinds.push({ group, version, plural: name, kind, scalable: names.has(`${name}/scale`) });
      }
    }
    return kinds;
  }

  async #versionsOf(group: string): Promise<string[]> {
    if (group === "") return ["v1"];
    if (!isPathSegment(group)) return [];
    const found = await this.#get<Raw<V1APIGroup>>(["apis", group]);
    return found?.versions?.flatMap(({ version }) => version ?? []) ?? [];
  }

  async #get<T>(segments: readonly string[]): Promise<T | undefined> {
    try {
      return await this.#api.request<T>({ path: joinPath(segments), timeoutMs: TIMEOUT_MS });
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }
}

/** The 34 of 1.34. Managed clusters report it as "34+". */
export async function readServerMinor(api: Api): Promise<number | undefined> {
  const { minor = "" } = await api.request<Raw<VersionInfo>>({ path: "/version", timeoutMs: TIMEOUT_MS });
  return Number.parseInt(minor, 10) || undefined;
}
