// Building elements. A string only ever becomes a text node or an attribute's value, never markup.

const isPresent = (value) => value !== null && value !== undefined && value !== false;

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(isPresent)
    .map((child) => (child instanceof Node ? child : new Text(child)));

/** `h("a.button", { href }, "Text")`. Attributes and children that are null or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of nodes(children)) element.append(child);
  return element;
}

/** Makes `parent` show `children`, changing only what differs, so that focus, selection and scrolling survive. */
export function redraw(parent, ...children) {
  const [before, after] = [[...parent.childNodes], nodes(children)];
  for (const node of before.slice(after.length)) node.remove();
  for (const [index, fresh] of after.entries()) {
    if (before[index]) morph(before[index], fresh);
    else parent.append(fresh);
  }
}

function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  redraw(old, [...fresh.childNodes]);
}
