// Text that some tool replaces before Kubernetes sees it.

/** The marks of Go templates and Jinja, and of ERB. */
export function looksLikeTemplate(text: string): boolean {
  return /\{\{|\{%|<%/.test(text);
}

/** Of a whole file. Marks inside quotes or comments are no sign of it, since plain manifests have those in alerts. */
export function isTemplate(text: string): boolean {
  return /^[^"'#\n]*(\{\{|\{%|<%)/m.test(text);
}

/** Also `${NAME}`, `$(NAME)`, `$NAME`, and the name that older Helm gives a release that has none. */
export function hasPlaceholder(value: unknown): boolean {
  return typeof value === "string" && (looksLikeTemplate(value) || /\$[{(A-Za-z_]|RELEASE-NAME/.test(value));
}

/** YAML reads an unquoted {{ .Values.x }} as a mapping whose only key is a mapping. */
export function isTemplateHole(value: unknown): boolean {
  return typeof value === "object" && value !== null && "[object Object]" in value;
}
