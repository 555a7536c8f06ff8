/** What an option rests on, beside the length of the history. What the history does not show is absent. */
export type Basis = ServiceBasis | QueueBasis;

export interface ServiceBasis {
  readonly kind: "service";
  /** The most of a metric's load that a pod carries for some minutes, in milli-units: so far, and with the option. */
  readonly perPod?: { readonly metric: string; readonly seen: number; readonly expected: number };
  readonly memory?: { readonly expectedBytes: number; readonly limitBytes?: number };
  /** Zero where new pods were seen to burn nothing. */
  readonly burnMilli?: number;
}

export interface QueueBasis {
  readonly kind: "queue";
  readonly serviceMs: number;
}
