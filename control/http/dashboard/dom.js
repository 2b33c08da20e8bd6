// Builds the page from nodes and text. Nothing is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

export const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const toned = (tone, text) => html("span", { class: tone }, text);

export const unknown = () => toned("quiet", "unknown");

export const meter = (fraction, label) => html("span", {}, label,
  svg("svg", { class: "meter", "aria-hidden": true }, svg("rect", { width: `${100 * fraction}%`, height: "100%" })));

// A button that is `disabled` would lose the keyboard's focus.
export const enable = (id, isEnabled) => byId(id).setAttribute("aria-disabled", !isEnabled);

export const onPress = (id, act) =>
  byId(id).addEventListener("click", () => byId(id).getAttribute("aria-disabled") !== "true" && act());

// Keeps the elements that it can, so that an update takes no focus, click or selection away.
function update(parent, children) {
  children.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (!old.tagName || old.tagName !== child.tagName) old.replaceWith(child);
    else {
      old.getAttributeNames().filter((name) => !child.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
      [...child.attributes].forEach(({ name, value }) => old.setAttribute(name, value));
      update(old, [...child.childNodes]);
    }
  });
  [...parent.childNodes].slice(children.length).forEach((extra) => extra.remove());
}

// A column is [title, class, a function from the row to its cell].
export function fillTable(id, columns, rows, ifEmpty) {
  const across = (makeCell) => html("tr", {}, ...columns.map(makeCell));
  const head = across(([title, kind]) => html("th", { class: kind, scope: "col" }, title));
  const body = rows.map((row) => across(([, kind, cell]) => html("td", { class: kind }, cell(row))));
  const emptyRow = html("tr", {}, html("td", { class: "empty" }, ifEmpty));
  update(byId(id), rows.length ? [head, ...body] : [emptyRow]);
}
