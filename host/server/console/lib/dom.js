// Building elements. A string only ever becomes a text node or an attribute's value, never markup.

const SVG_TAGS = ["svg", "path"];
/** The user and pending actions set these, so a redraw leaves them alone. */
const LIVE_ATTRIBUTES = ["open", "aria-busy"];

const isPresent = (value) => value !== null && value !== undefined && value !== false;

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(isPresent)
    .map((child) => (child instanceof Node ? child : new Text(child)));

/** `h("a.button", { href }, "Text")`. Attributes and children that are null or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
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
    if (LIVE_ATTRIBUTES.includes(name) || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  Object.assign(old, { onclick: fresh.onclick, onchange: fresh.onchange });
  redraw(old, [...fresh.childNodes]);
}
