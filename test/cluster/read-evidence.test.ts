import { expect, it } from "vitest";
import { listPodMetrics } from "../../src/cluster/read-evidence.ts";
import { json, stubServer } from "../kube/stub-server.ts";

it("reads samples from v1 of a metrics server that has no v1beta1", async () => {
  const { client, requests } = await stubServer([json({}, 404), json({ items: [{ metadata: { name: "web" } }] })]);
  const items: unknown[] = [];
  await listPodMetrics(client, "shop", { onItem: (item) => items.push(item) });
  expect(items).toHaveLength(1);
  expect(requests.at(-1)?.url.pathname).toBe("/apis/metrics.k8s.io/v1/namespaces/shop/pods");
});

it("does not ask again where it is refused", async () => {
  const { client, requests } = await stubServer([json({}, 403)]);
  await expect(listPodMetrics(client, "shop", {})).rejects.toMatchObject({ code: 403 });
  expect(requests).toHaveLength(1);
});
