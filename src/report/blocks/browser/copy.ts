const SHOWN_MS = 2000;

export function copyOnClick(block: Element): void {
  const [button, code] = [block.querySelector("button"), block.querySelector("pre")];
  if (!button || !code) return;
  let reset: number | undefined;
  const report = (outcome: string): void => {
    button.textContent = outcome;
    clearTimeout(reset);
    reset = setTimeout(() => (button.textContent = "Copy"), SHOWN_MS);
  };
  button.addEventListener("click", () => void copy(code).then(report));
}

async function copy(code: Element): Promise<string> {
  try {
    await navigator.clipboard.writeText(code.textContent);
    return "Copied";
  } catch {
    // A viewer may close the clipboard to the page. The reader can still copy a selection.
    getSelection()?.selectAllChildren(code);
    return "Selected";
  }
}
