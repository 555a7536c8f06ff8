// Exits with 1, and says why, where a kubelet cannot be confined.
import { obstacle } from "./obstacles.ts";

const cause = obstacle();
if (cause) {
  console.error(`The kubelet cannot be confined here, so nothing is started: ${cause}.`);
  process.exitCode = 1;
}
