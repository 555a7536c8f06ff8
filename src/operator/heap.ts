import { setFlagsFromString } from "node:v8";

// V8 sizes its heap for speed on a machine of its own, which doubles this program's memory. These flags take effect
// in a running process, unlike --max-semi-space-size, so they hold however the program is started.
const FLAGS = [
  // The young generation stays at the few MiB that it has now.
  "--semi-space-growth-factor=1",
  // The old one is collected when it has grown by a fifth, not when it has doubled or more.
  "--heap-growing-percent=20",
  // Objects that a list allocates and drops at once must stay in the young generation, even if earlier ones from the
  // same site were kept.
  "--no-allocation-site-pretenuring",
  // The mid-tier compiler's working memory is not given back to the system.
  "--no-maglev",
  // Nor is the optimizing compiler's, and a function with all its callees inlined takes it many MiB.
  "--no-turbo-inlining",
];

export function keepHeapSmall(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
