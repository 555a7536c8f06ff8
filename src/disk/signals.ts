import { setImmediate as nextTurn } from "node:timers/promises";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The clean-ups of the work that is under way. */
const pending = new Set<() => void>();

/**
 * Runs `work`, and then `cleanUp`, also where a signal ends the process first. Node handles a signal only between two
 * turns of its event loop, so one cannot interrupt a synchronous part of `work`.
 */
export async function withCleanUp<T>(work: () => Promise<T> | T, cleanUp: () => void = () => {}): Promise<T> {
  if (pending.size === 0) for (const signal of ENDING_SIGNALS) process.on(signal, end);
  pending.add(cleanUp);
  try {
    return await work();
  } finally {
    cleanUp();
    // A signal that came meanwhile would be lost with its listener, unless the loop has polled for it once.
    await nextTurn();
    await nextTurn();
    pending.delete(cleanUp);
    if (pending.size === 0) stopListening();
  }
}

function end(signal: NodeJS.Signals): void {
  // The operator has a listener of its own, and lets its work finish.
  if (process.listenerCount(signal) > 1) return;
  for (const cleanUp of pending) cleanUp();
  stopListening();
  process.kill(process.pid, signal);
}

function stopListening(): void {
  for (const signal of ENDING_SIGNALS) process.off(signal, end);
}
