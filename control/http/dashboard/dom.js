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

export function meter(fraction, label) {
  const fill = html("span", {});
  fill.style.width = `${Math.round(100 * fraction)}%`;
  return html("span", {}, label, html("span", { class: "meter" }, fill));
}

// Leaves alone what has not changed, so that an update takes no focus, click or selection away.
function update(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (old.tagName === "TR") update(old, [...child.children]);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  [...parent.children].slice(children.length).forEach((extra) => extra.remove());
}

// A column is [title, class, a function from the row to its cell].
export function fillTable(id, columns, rows, ifEmpty) {
  const across = (makeCell) => html("tr", {}, ...columns.map(makeCell));
  const head = across(([title, kind]) => html("th", { class: kind, scope: "col" }, title));
  const body = rows.map((row) => across(([, kind, cell]) => html("td", { class: kind }, cell(row))));
  const excuse = html("tr", {}, html("td", { class: "empty" }, ifEmpty));
  update(byId(id), rows.length ? [head, ...body] : [excuse]);
}
