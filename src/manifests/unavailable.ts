import { UsageError } from "../common/errors.ts";

/** Something is deployed that cannot be rendered here. The message is whole sentences, with the next step. */
export class Unavailable extends UsageError {}
