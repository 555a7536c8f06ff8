// Without a report, the patches are those that `check -f` finds in the same objects.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../../diagnosis/settings.ts";
import { inScratchFolder } from "../../manifests/programs.ts";
import type { Repository } from "../../manifests/repository.ts";
import type { HpaResult } from "../check/check.ts";
import { checkFiles } from "../check/check-files.ts";
import { isToBeFixed, type Proposal, type Proposals } from "./proposals.ts";

interface Request {
  readonly namespace?: string;
  readonly settings: Settings;
}

export async function ownFindings({ origins, drafts }: Repository, request: Request): Promise<Proposals> {
  const plain = origins.flatMap(({ name, isRendered }) => (isRendered ? [] : name));
  const results = plain.length > 0 ? await check(plain, request) : [];
  const proposals = proposalsOf(results);
  // Each is checked alone, since two overlays give objects of the same names.
  for (const origin of origins.filter(({ isRendered }) => isRendered)) {
    const bodies = (await origin.objects(drafts)).map(({ body }) => JSON.stringify(body));
    const own = await inScratchFolder(async (scratch) => {
      const file = join(scratch, "rendered.yaml");
      await writeFile(file, bodies.join("\n---\n"));
      return check([file], request);
    });
    results.push(...own);
    proposals.push(...proposalsOf(own).map((proposal) => ({ ...proposal, file: origin.name })));
  }
  const unpatched = results
    .flatMap(({ verdict }) => verdict.status.findings)
    .filter((f) => !f.patch && f.severity !== "info");
  const isUnknown = results.some(({ verdict }) => verdict.status.state === "Unknown");
  return {
    proposals,
    namespaces: results.map(({ snapshot }) => snapshot.hpa.namespace),
    notes:
      unpatched.length > 0 || isUnknown
        ? ["hpa-health check -f has more to say of these objects, which no patch mends."]
        : [],
  };
}

async function check(paths: readonly string[], { namespace, settings }: Request): Promise<HpaResult[]> {
  const files = { paths, excluded: [], namespaces: namespace === undefined ? [] : [namespace], onProgress: () => {} };
  return [...(await checkFiles(files, { settings, withSamples: false })).results];
}

function proposalsOf(results: readonly HpaResult[]): Proposal[] {
  return results.flatMap((result) => {
    const { namespace, name } = result.snapshot.hpa;
    return result.verdict.status.findings.filter(isToBeFixed).map(({ reason }) => ({
      namespace,
      name,
      label: reason,
      changeSet: result.changeSets.get(reason),
      file: result.places?.findings[reason]?.file,
    }));
  });
}
