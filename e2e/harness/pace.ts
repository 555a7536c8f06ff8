/** Turns the seconds that something takes in a real cluster into the milliseconds that it takes in this one. */
export type Pace = (realSeconds: number) => number;

const REAL_SYNC_SECONDS = 15;

/** The simulated kubelet and metrics-server are as much quicker as the HPA controller is. */
export const paceOf =
  (syncSeconds: number): Pace =>
  (realSeconds) =>
    (1000 * realSeconds * syncSeconds) / REAL_SYNC_SECONDS;
