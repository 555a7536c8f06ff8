import { expect, it } from "vitest";
import { proxyFromEnvironment } from "../../src/kube/proxy.ts";

it.each([
  ["https://api.example.com", "", true],
  ["https://api.example.com", "example.com", false],
  ["https://api.example.com", " other, .EXAMPLE.com", false],
  ["https://example.com", ".example.com", true],
  ["https://notexample.com", "example.com", true],
  ["https://api.example.com", "*.example.com", false],
  ["https://api.example.com", "*", false],
  ["https://api.example.com:6443", "api.example.com:6443", false],
  ["https://api.example.com", "api.example.com:6443", true],
  ["https://10.96.0.1", "10.96.0.0/12", false],
  ["https://10.200.0.1", "10.96.0.0/12,10.0.0.0/99", true],
  ["https://[fd00::1]", "fd00::/8", false],
  ["https://127.0.0.5:6443", "", false],
  ["http://api.example.com", "", false],
])("sends %s with NO_PROXY=%s through HTTPS_PROXY: %s", (server, exceptions, proxied) => {
  const proxy = proxyFromEnvironment(new URL(server), { HTTPS_PROXY: "proxy:3128", no_proxy: exceptions });
  expect(proxy).toBe(proxied ? "http://proxy:3128" : undefined);
});
