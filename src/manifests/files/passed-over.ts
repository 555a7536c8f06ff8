// What may be in a file that could not be read or parsed, which decides how much its loss matters.
import { basename } from "node:path";
import { namesKind } from "../../cluster/target-ref.ts";
import { UsageError } from "../../common/errors.ts";
import { hasPlaceholder, isTemplate } from "./placeholders.ts";

export class PassedOver {
  readonly file: string;
  readonly error: UsageError;
  readonly isTemplate: boolean;
  readonly #text: string | undefined;
  readonly #kinds: ReadonlySet<string>;

  /** Without `text`, the file may hold anything. */
  constructor(file: string, error: UsageError, text?: string, isGenerator = false) {
    this.file = file;
    this.error = error;
    this.isTemplate = isGenerator || isTemplate(text ?? "");
    this.#text = text;
    this.#kinds = new Set(
      Array.from(text?.matchAll(/\bkind["']?[ \t]*:[ \t]*["']?(\w+|[{$<])/g) ?? [], ([, kind = ""]) => kind),
    );
  }

  get mayHoldAutoscaler(): boolean {
    if (this.#text === undefined || this.#kinds.has("HorizontalPodAutoscaler") || this.#kinds.has("ScaledObject"))
      return true;
    return (
      (/^[ \t]*scaleTargetRef:[ \t]*$/m.test(this.#text) && this.#hasOpenKind) ||
      /hpa|autoscal|scaledobject/.test(this.#onlyClue)
    );
  }

  mayHold(kind: string, name = ""): boolean {
    if (this.#text === undefined) return true;
    const isCalledSo = this.#onlyClue.includes(kind.toLowerCase());
    const hasKind = [...this.#kinds].some((written) => namesKind(kind, written)) || this.#hasOpenKind;
    return isCalledSo || (hasKind && (this.#text.includes(name) || hasPlaceholder(this.#text)));
  }

  /** A kind that a template fills in. */
  get #hasOpenKind(): boolean {
    return ["{", "$", "<"].some((mark) => this.#kinds.has(mark));
  }

  /** A link to nowhere, or a template that only includes another, has nothing but its name to go by. */
  get #onlyClue(): string {
    const isBlank = this.#kinds.size === 0 && (this.isTemplate || this.#text === "");
    return isBlank ? basename(this.file).toLowerCase().replace(/[-_]/g, "") : "";
  }
}
