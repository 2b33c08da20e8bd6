// The parts of index.html that the scripts use.

function find<T extends HTMLElement>(id: string, kind: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`index.html lacks the ${kind.name} #${id}`);
  return found;
}

export const element = (id: string) => find(id, HTMLElement);
export const arena = find("arena", HTMLCanvasElement);
export const radar = find("radar", HTMLCanvasElement);
export const nameField = find("name", HTMLInputElement);
export const progressBar = find("progress", HTMLProgressElement);

/** Always as text, since names are whatever players typed. */
export function write(id: string, text: string | number): void {
  const target = element(id);
  if (target.textContent !== String(text)) target.textContent = String(text);
}
